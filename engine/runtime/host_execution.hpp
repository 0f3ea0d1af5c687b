// For callers that may allocate and wait: preparing a convolution's filters into memory of their own, and running a
// plan on arrays in host memory, by way of device memory that lasts for the call.
#pragma once

#include <cstddef>
#include <span>

#include "engine/runtime/plan.hpp"

namespace wingbeat::engine {

// `preparer` is the plan of a filter_problem(). It runs on `stream`, and has finished on return.
DeviceMemory prepared_filters(const Plan& preparer, const void* filters_on_device, void* stream);

DeviceMemory prepared_from_host(const Plan& preparer, std::span<const std::byte> filters);

// `host` has no workspace, and need have no statistics. Its filter is prepared already, unless there is a `preparer`.
// An array of the code's is written only if the code changed it, so it may be read-only.
void execute_on_host(const Plan& plan, const Operands& host, const Plan* preparer);

}  // namespace wingbeat::engine
