// Plans as bytes, so that one process can search, tune and compile for many.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/runtime/plan.hpp"

namespace wingbeat::engine {

// The mappings and compiled kernels of plans that share a device.
std::string export_plans(std::span<const Plan* const> plans);

// A plan for each problem, made without the cache or a compiler. Rejects bytes that are damaged, or were not exported
// by this version for these problems and this kind of device.
std::vector<Plan> import_plans(const std::shared_ptr<Device>& device, std::span<const Problem> problems,
                               std::string_view bytes);

}  // namespace wingbeat::engine
