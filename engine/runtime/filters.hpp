// Preparing a convolution's filters into memory of their own, for callers that may allocate and wait.
#pragma once

#include <cstddef>
#include <span>

#include "engine/runtime/plan.hpp"

namespace wingbeat::engine {

// `preparer` is the plan of a filter_problem(). It runs on `stream`, and has finished on return.
DeviceMemory prepared_filters(const Plan& preparer, const void* filters_on_device, void* stream);

DeviceMemory prepared_from_host(const Plan& preparer, std::span<const std::byte> filters);

}  // namespace wingbeat::engine
