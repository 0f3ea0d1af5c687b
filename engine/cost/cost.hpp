// The cost model: a launch's time from what its tiles ask of DRAM, L2 and the SMs, and from how many tiles are there
// to hide one another's latency.
#pragma once

#include <array>
#include <span>

#include "engine/common/device_spec.hpp"
#include "engine/cost/cost_weights.hpp"
#include "engine/cost/workload.hpp"

namespace wingbeat::engine {

// A pass under one tiling: all that the cost needs which does not depend on the threads.
struct TiledPass {
  TiledPass(const Graph& graph, const PassWorkload& pass_workload, Tiling pass_tiling);

  const PassWorkload* workload;
  Tiling tiling;
  int64_t columns;
  Traffic read;
  Traffic write;
  bool reads_stretch;  // See `group_stretch`.
  double tiles = 1;
  double filled = 1;       // `tiles`, with a partial tile counted as a fraction.
  int64_t peak_bytes = 0;  // Shared memory for the scale groups' peaks.
  int runs = 1;            // 2 if a scale group spans tiles, since the launch then runs once more to measure.
};

using PassChoice = const TiledPass*;

struct Machine {
  TypicalCard card;  // The typical card's speeds, SM count and L2 size, with the given device's other limits.
  CostWeights weights;
  bool is_calibrated = false;
};

Machine machine_for(const DeviceSpec& spec);

struct LaunchEstimate {
  double seconds = 0;
  // The seconds that DRAM, L2, instruction issue, L1, latency and the sends within a cluster would each take alone.
  std::array<double, 6> limits{};
  double miss_share = 0;    // Of the data, how much is not in L2 already.
  double copy_seconds = 0;  // What it takes just to move that part.
  double tiles = 0;
  double group_bytes = 0;
  int spare_registers = 0;
};

LaunchEstimate estimate_launch(const Graph& graph, std::span<const PassChoice> passes, const LaunchOptions& options,
                               const Machine& machine);

}  // namespace wingbeat::engine
