// The cost model: a launch's time from what its tiles ask of DRAM, L2 and the SMs, and from how many tiles are there
// to hide one another's latency.
#pragma once

#include <span>

#include "engine/common/device_spec.hpp"
#include "engine/plan/workload.hpp"

namespace wingbeat::engine {

// Fitted to timings on an H100. Other cards differ only through their TypicalCard.
struct CostWeights {
  double launch_seconds = 1.2e-6;
  double clear_seconds = 2.0e-6;  // Zeroing a joined launch's counters.
  double dram_run_bytes = 6;      // What each contiguous piece costs beyond its length.
  double l2_speedup = 1.5;        // L2's bandwidth over DRAM's.
  double l2_line_bytes = 48;      // The least that a request for one line costs L2.
  double l2_write_weight = 1;
  double l2_usable = 0.4;  // The share of L2 that an intermediate can count on.
  double l2_spill = 1;
  double table_weight = 0.7;
  double issue_weight = 1.1;
  double wavefront_weight = 1.1;
  double line_wavefronts = 1;
  double block_cycles = 60;  // What an SM spends on starting a block.
  double load_cycles = 900;
  double join_cycles = 1800;
  double stage_cycles = 120;
  double sm_bytes_per_cycle = 64;
  double instruction_cycles = 2;  // Between two instructions of one warp.
  double serial_share = 0.8;      // How much of a tile's work adds to its own latency.
  double prefetch_saving = 0.5;
  double stall_weight = 0.5;
  double code_limit = 4000;  // Instructions past which a kernel starts to miss the instruction cache.
  double sharpness = 6;      // How cleanly the slowest resource hides the others.
};

struct PassChoice {
  const PassWorkload* workload = nullptr;
  const Tiling* tiling = nullptr;
};

struct Machine {
  TypicalCard card;  // With the limits of the spec in hand.
  CostWeights weights;
};

Machine machine_for(const DeviceSpec& spec);

// The blocks that fit an SM with no spills; 0 if even one does not.
int blocks_that_fit(const Flow& flow, std::span<const PassChoice> passes, int threads, const DeviceSpec& spec);

double launch_seconds(const Flow& flow, std::span<const PassChoice> passes, const LaunchOptions& options,
                      const Machine& machine);

}  // namespace wingbeat::engine
