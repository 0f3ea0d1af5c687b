// The validator's rules for the choices that the planner never makes. docs/mappings.md lists them.
#pragma once

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

// Those that hold of the whole mapping.
void check_design_points(const Graph& graph, const Mapping& mapping, const DeviceSpec& spec);

// Those that hold of one launch.
void check_design_points(const Graph& graph, const LaunchOutline& launch, std::span<const PassOptions> passes,
                         const LaunchOptions& options);

}  // namespace wingbeat::engine
