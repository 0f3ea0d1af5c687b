// The best columns and threads for passes that share a launch.
#pragma once

#include <vector>

#include "engine/plan/cost.hpp"

namespace wingbeat::engine {

struct LaunchChoice {
  double seconds = 0;
  std::vector<PassOptions> passes;
  LaunchOptions options;
};

// The quickest first, `count` at most. Empty if nothing fits.
std::vector<LaunchChoice> best_launches(const Flow& flow, const LaunchOutline& launch, const Machine& machine,
                                        size_t count);

// The most complex values that a block can hold.
int64_t largest_tile(Scalar compute, const DeviceSpec& spec);

}  // namespace wingbeat::engine
