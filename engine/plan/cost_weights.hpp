// The cost model's constants for an H100. Other cards differ through their TypicalCard. wingbeat-fit gave all but
// spill_weight, since it skips kernels that spill, and small_tile_weight; those two were read off the timings.
#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace wingbeat::engine {

struct CostWeights {
  double launch_seconds = 6e-07;
  double clear_seconds = 7.26e-07;  // Zeroing a joined launch's counters.
  double dram_speed = 1.11;         // Over the typical card's figure.
  double dram_run_bytes = 9.15;     // What each contiguous piece costs beyond its length.
  double lonely_run_bytes = 49;     // The same, added when its neighbours belong to other groups.
  double short_run_bytes = 4.47;    // The same, added when it is under two sectors.
  double l2_speed = 2.03;           // L2's bandwidth over DRAM's.
  double l2_line_bytes = 39.1;      // What a request for one line costs beyond its sectors.
  double l2_write_weight = 0.631;
  double partial_sector_bytes = 20.6;  // For a store that fills only part of a sector.
  double partial_fill_bytes = 9.74;    // The same, added when it streams out of a joined launch.
  double small_tile_weight = 0.35;
  double l2_usable = 0.392;  // The share of L2 that an intermediate can count on.
  double l2_spill = 0.555;
  double ring_weight = 0.131;  // The share of a ring that reaches DRAM.
  double table_weight = 0.491;
  double issue_weight = 1.31;
  double field_weight = 0.66;
  double wide_field_weight = 0.66;
  double float_field_weight = 0.66;
  double addition_weight = 1;
  double field_index_weight = 0.5;
  double field_idle_warps = 2.31;
  double field_code_limit = 3610;
  double field_instruction_cycles = 2.52;
  double idle_blocks = 0.6;
  double other_pipe_share = 0.3;  // How much the less busy integer pipe adds.
  double idle_warps = 2.31;       // How many of an SM's warps are always waiting.
  double index_weight = 1.06;     // For instructions that are not arithmetic.
  double wavefront_weight = 0.978;
  double line_wavefronts = 0.269;
  double scatter_wavefronts = 0.222;
  double permuted_wavefronts = 0.5;
  double block_cycles = 82.5;  // What an SM spends on starting a block.
  double load_cycles = 1030;
  double join_cycles = 3060;
  double stage_cycles = 110;
  double round_cycles = 30.9;
  double guard_cycles = 60;
  double loop_cycles = 500;
  double sm_bytes_per_cycle = 71.7;
  double instruction_cycles = 2.52;  // Between two instructions of one warp.
  double serial_share = 0.724;       // How much of a tile's work adds to its own latency.
  double prefetch_saving = 1.01;
  double stall_weight = 0.228;
  double code_limit = 3610;          // Instructions past which a kernel misses the instruction cache.
  double crowding_weight = 0.00921;  // For registers that are nearly all taken by values.
  double spill_weight = 0.012;       // For each register that a thread is short of.
  double sharpness = 3.34;           // How cleanly the slowest resource hides the others.
  double drag = 0.00907;             // How much every resource adds, even so.
};

#define WINGBEAT_WEIGHT(name) \
  std::pair { std::string_view(#name), &CostWeights::name }
inline constexpr std::array kCostWeightNames{
    WINGBEAT_WEIGHT(launch_seconds),
    WINGBEAT_WEIGHT(clear_seconds),
    WINGBEAT_WEIGHT(dram_speed),
    WINGBEAT_WEIGHT(dram_run_bytes),
    WINGBEAT_WEIGHT(lonely_run_bytes),
    WINGBEAT_WEIGHT(short_run_bytes),
    WINGBEAT_WEIGHT(l2_speed),
    WINGBEAT_WEIGHT(l2_line_bytes),
    WINGBEAT_WEIGHT(l2_write_weight),
    WINGBEAT_WEIGHT(partial_sector_bytes),
    WINGBEAT_WEIGHT(partial_fill_bytes),
    WINGBEAT_WEIGHT(small_tile_weight),
    WINGBEAT_WEIGHT(l2_usable),
    WINGBEAT_WEIGHT(l2_spill),
    WINGBEAT_WEIGHT(ring_weight),
    WINGBEAT_WEIGHT(table_weight),
    WINGBEAT_WEIGHT(issue_weight),
    WINGBEAT_WEIGHT(field_weight),
    WINGBEAT_WEIGHT(wide_field_weight),
    WINGBEAT_WEIGHT(float_field_weight),
    WINGBEAT_WEIGHT(addition_weight),
    WINGBEAT_WEIGHT(field_index_weight),
    WINGBEAT_WEIGHT(field_idle_warps),
    WINGBEAT_WEIGHT(field_code_limit),
    WINGBEAT_WEIGHT(field_instruction_cycles),
    WINGBEAT_WEIGHT(idle_blocks),
    WINGBEAT_WEIGHT(other_pipe_share),
    WINGBEAT_WEIGHT(idle_warps),
    WINGBEAT_WEIGHT(index_weight),
    WINGBEAT_WEIGHT(wavefront_weight),
    WINGBEAT_WEIGHT(line_wavefronts),
    WINGBEAT_WEIGHT(scatter_wavefronts),
    WINGBEAT_WEIGHT(permuted_wavefronts),
    WINGBEAT_WEIGHT(block_cycles),
    WINGBEAT_WEIGHT(load_cycles),
    WINGBEAT_WEIGHT(join_cycles),
    WINGBEAT_WEIGHT(stage_cycles),
    WINGBEAT_WEIGHT(round_cycles),
    WINGBEAT_WEIGHT(guard_cycles),
    WINGBEAT_WEIGHT(loop_cycles),
    WINGBEAT_WEIGHT(sm_bytes_per_cycle),
    WINGBEAT_WEIGHT(instruction_cycles),
    WINGBEAT_WEIGHT(serial_share),
    WINGBEAT_WEIGHT(prefetch_saving),
    WINGBEAT_WEIGHT(stall_weight),
    WINGBEAT_WEIGHT(code_limit),
    WINGBEAT_WEIGHT(crowding_weight),
    WINGBEAT_WEIGHT(spill_weight),
    WINGBEAT_WEIGHT(sharpness),
    WINGBEAT_WEIGHT(drag),
};
#undef WINGBEAT_WEIGHT

}  // namespace wingbeat::engine
