// One pass, from digits to addresses.
#pragma once

#include "engine/passes/tiling.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

struct PassContext {
  const Graph& graph;
  const LaunchOutline& launch;
  const PassOutline& pass;
  const Tiling& tiling;
  const std::vector<GroupDigit>& group;
  PassOptions options;
  int threads = 0;  // In one team.
  int64_t shared_limit = 0;
  int teams = 1;
};

struct LoweredPass {
  PassPlan plan;
  int64_t shared_bytes = 0;
};

// Adds the pass's tables to the schedule.
LoweredPass lower_pass(const PassContext& context, Schedule& schedule);

}  // namespace wingbeat::engine
