// The cost model's constants, as wingbeat-fit gave them for an H100. Other cards differ through their TypicalCard.
#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace wingbeat::engine {

struct CostWeights {
  double launch_seconds = 9.35e-07;
  double clear_seconds = 3.84e-06;  // Zeroing a joined launch's counters.
  double dram_speed = 1.11;         // Over the typical card's figure.
  double dram_run_bytes = 6.58;     // What each contiguous piece costs beyond its length.
  double lonely_run_bytes = 41.9;   // The same, added when its neighbours belong to other groups.
  double short_run_bytes = 5.17;    // The same, added when it is under two sectors.
  double widened_run_bytes = 16;    // The same, added when 16-bit complex data is handed over as floats.
  double l2_speed = 2.1;            // L2's bandwidth over DRAM's.
  double l2_line_bytes = 38.7;      // What a request for one line costs beyond its sectors.
  double l2_write_weight = 0.593;
  double partial_sector_bytes = 17.5;  // For a store that fills only part of a sector.
  double partial_fill_bytes = 10.4;    // The same, added when it streams out of a joined launch.
  double small_tile_weight = 0.271;
  double l2_usable = 0.366;  // The share of L2 that an intermediate can count on.
  double l2_spill = 0.524;
  double fifo_weight = 0.222;  // The share of a FIFO that reaches DRAM.
  double table_weight = 0.199;
  double issue_weight = 1.33;
  double field_weight = 0.771;
  double wide_field_weight = 0.554;
  double float_field_weight = 0.972;
  double addition_weight = 0.878;
  double field_index_weight = 0.178;
  double field_idle_warps = 2.72;
  double field_code_limit = 9390;
  double field_instruction_cycles = 3.92;
  double idle_blocks = 0.578;
  double other_pipe_share = 0.329;  // How much the less busy integer pipe adds.
  double idle_warps = 2.08;         // How many of an SM's warps are always waiting.
  double index_weight = 1.07;       // For instructions that are not arithmetic.
  double wavefront_weight = 1;
  double line_wavefronts = 0.177;
  double scatter_wavefronts = 0.107;
  double permuted_wavefronts = 0.362;
  double block_cycles = 83;  // What an SM spends on starting a block.
  double load_cycles = 554;
  double join_cycles = 3150;
  double stage_cycles = 105;
  double round_cycles = 23.3;
  double guard_cycles = 286;
  double loop_cycles = 566;
  double permutation_cycles = 338;
  double permutation_weight = 3.03;
  double global_view_weight = 0.18;
  double sm_bytes_per_cycle = 82.4;
  double instruction_cycles = 2.34;  // Between two instructions of one warp.
  double serial_share = 0.792;       // How much of a tile's work adds to its own latency.
  double prefetch_saving = 0.584;
  double stall_weight = 0.159;
  double code_limit = 12500;        // Instructions past which a kernel misses the instruction cache.
  double crowding_weight = 0.0151;  // For registers that are nearly all taken by values.
  double spill_weight = 0.00342;    // For each register that a thread is short of.
  double sharpness = 3.04;          // The exponent of the soft maximum over the resources' times.
  double drag = 0.00707;            // The weight of their plain sum, which is added to that.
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
    WINGBEAT_WEIGHT(widened_run_bytes),
    WINGBEAT_WEIGHT(l2_speed),
    WINGBEAT_WEIGHT(l2_line_bytes),
    WINGBEAT_WEIGHT(l2_write_weight),
    WINGBEAT_WEIGHT(partial_sector_bytes),
    WINGBEAT_WEIGHT(partial_fill_bytes),
    WINGBEAT_WEIGHT(small_tile_weight),
    WINGBEAT_WEIGHT(l2_usable),
    WINGBEAT_WEIGHT(l2_spill),
    WINGBEAT_WEIGHT(fifo_weight),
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
    WINGBEAT_WEIGHT(permutation_cycles),
    WINGBEAT_WEIGHT(permutation_weight),
    WINGBEAT_WEIGHT(global_view_weight),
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
