// The cost model: a launch's time from what its tiles ask of DRAM, L2 and the SMs, and from how many tiles are there
// to hide one another's latency.
#pragma once

#include <span>

#include "engine/common/device_spec.hpp"
#include "engine/plan/cost_weights.hpp"
#include "engine/plan/workload.hpp"

namespace wingbeat::engine {

// A pass under one tiling: all that the cost needs which does not depend on the threads.
struct TiledPass {
  TiledPass(const Flow& flow, const PassWorkload& pass_workload, Tiling pass_tiling);

  const PassWorkload* workload;
  Tiling tiling;
  int64_t columns;
  Traffic read;
  Traffic write;
  double tiles = 1;
  double filled = 1;  // How many tiles' worth of columns there are.
};

using PassChoice = const TiledPass*;

struct Machine {
  TypicalCard card;  // With the limits of the spec in hand.
  CostWeights weights;
  bool is_calibrated = false;  // The weights were fitted to this architecture.
};

Machine machine_for(const DeviceSpec& spec);

// The blocks that fit an SM with few or no spills; 0 if even one does not.
int blocks_that_fit(const Flow& flow, std::span<const PassChoice> passes, int threads, const DeviceSpec& spec);

double launch_seconds(const Flow& flow, std::span<const PassChoice> passes, const LaunchOptions& options,
                      const Machine& machine);

}  // namespace wingbeat::engine
