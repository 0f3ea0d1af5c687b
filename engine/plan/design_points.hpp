// The validator's rules for the choices that the planner never makes. docs/mappings.md lists them.
#pragma once

#include "engine/plan/schedule.hpp"

namespace wingbeat::engine {

// Those that hold of the whole mapping.
void check_design_points(const Problem& problem, const Mapping& mapping, const Flow& flow, const DeviceSpec& spec);

// Those that hold of one launch.
void check_design_points(const Flow& flow, const LaunchOutline& launch, std::span<const PassOptions> passes,
                         const LaunchOptions& options);

// The team that owns a stage, counted from the start of a pass of `stages`.
inline int team_of(size_t stage, size_t stages, int teams) { return static_cast<int>(stage * teams / stages); }

}  // namespace wingbeat::engine
