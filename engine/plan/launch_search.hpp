// The best columns and threads for passes that share a launch.
#pragma once

#include <span>
#include <vector>

#include "engine/plan/cost.hpp"

namespace wingbeat::engine {

struct PassModel {
  PassModel(const Flow& flow, const PassOutline& pass, const DeviceSpec& spec);

  PassWorkload workload;
  ColumnOrder order;
  std::vector<Tiling> tilings;  // Those worth trying.
};

struct LaunchChoice {
  double seconds = 0;
  std::vector<PassOptions> passes;
  LaunchOptions options;
};

// The quickest first, `count` at most. Empty if nothing fits.
std::vector<LaunchChoice> best_launches(const Flow& flow, std::span<const PassModel> passes, const Machine& machine,
                                        size_t count);

// The most complex values that a block can hold.
int64_t largest_tile(Scalar compute, const DeviceSpec& spec);

}  // namespace wingbeat::engine
