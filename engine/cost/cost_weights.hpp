// The cost model's constants, as wingbeat-fit gave them for an H100. Other cards differ through their TypicalCard.
#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace wingbeat::engine {

// clang-format off
#define WINGBEAT_WEIGHTS(X)                                                                                            \
  X(launch_seconds, 7.33e-07)                                                                                          \
  X(clear_seconds, 3.15e-06)    /* Zeroing a joined launch's counters. */                                              \
  X(dram_speed, 1.2)            /* Over the typical card's figure. */                                                  \
  X(dram_run_bytes, 14.2)       /* What each contiguous piece costs beyond its length. */                              \
  X(lonely_run_bytes, 36.4)     /* The same, added when its neighbours belong to other groups. */                      \
  X(short_run_bytes, 2.43)      /* The same, added when it is under two sectors. */                                    \
  X(widened_run_bytes, 5.89)    /* The same, added when 16-bit complex data is handed over as floats. */               \
  X(gapped_line_bytes, 56)      /* For each scattered store among gaps, which DRAM must fill in. */                    \
  X(l2_speed, 2.78)             /* L2's bandwidth over DRAM's. */                                                      \
  X(l2_line_bytes, 25)          /* What a request for one line costs beyond its sectors. */                            \
  X(l2_write_weight, 0.99)                                                                                             \
  X(partial_sector_bytes, 40)   /* For a store that fills only part of a sector. */                                    \
  X(partial_fill_bytes, 18.1)   /* The same, added when it streams out of a joined launch. */                          \
  X(small_tile_weight, 0.602)                                                                                          \
  X(l2_usable, 0.342)           /* The share of L2 that an intermediate can count on. */                               \
  X(l2_spill, 0.531)                                                                                                   \
  X(fifo_weight, 0.26)          /* The share of a FIFO that reaches DRAM. */                                           \
  X(table_weight, 0.315)                                                                                               \
  X(issue_weight, 0.307)                                                                                               \
  X(field_weight, 1.35)                                                                                                \
  X(wide_field_weight, 1.33)                                                                                           \
  X(float_field_weight, 1.48)                                                                                          \
  X(addition_weight, 0.9)                                                                                              \
  X(field_index_weight, 0.168)                                                                                         \
  X(field_idle_warps, 1.94)                                                                                            \
  X(field_code_limit, 9390)                                                                                            \
  X(field_instruction_cycles, 3.03)                                                                                    \
  X(field_l2_speed, 9.07)       /* Modular units are so slow that memory hides behind them. */                         \
  X(field_table_weight, 0.0778)                                                                                        \
  X(field_wavefront_weight, 0.141)                                                                                     \
  X(field_scatter_wavefronts, 0.768)                                                                                   \
  X(field_crowding_weight, 0.041)                                                                                      \
  X(field_spill_weight, 0.012)                                                                                         \
  X(idle_blocks, 1.11)                                                                                                 \
  X(other_pipe_share, 0.244)    /* How much the less busy integer pipe adds. */                                        \
  X(idle_warps, 3.09)           /* How many of an SM's warps are always waiting. */                                    \
  X(index_weight, 0.816)        /* For instructions that are not arithmetic. */                                        \
  X(wavefront_weight, 0.503)                                                                                           \
  X(line_wavefronts, 0.183)                                                                                            \
  X(scatter_wavefronts, 0.083)                                                                                         \
  X(permuted_wavefronts, 0.047)                                                                                        \
  X(block_cycles, 17.5)         /* What an SM spends on starting a block. */                                           \
  X(load_cycles, 341)                                                                                                  \
  X(join_cycles, 1090)                                                                                                 \
  X(stage_cycles, 30.7)                                                                                                \
  X(round_cycles, 7.12)                                                                                                \
  X(guard_cycles, 289)                                                                                                 \
  X(loop_cycles, 566)                                                                                                  \
  X(peak_cycles, 2000)                                                                                                 \
  X(permutation_cycles, 136)                                                                                           \
  X(permutation_weight, 2.73)                                                                                          \
  X(global_view_weight, 0.163)                                                                                         \
  X(sm_bytes_per_cycle, 112)                                                                                           \
  X(instruction_cycles, 1.53)   /* Between two instructions of one warp. */                                            \
  X(serial_share, 1.24)         /* How much of a tile's work adds to its own latency. */                               \
  X(prefetch_saving, 1.12)                                                                                             \
  X(stretch_saving, 1.17)       /* The same, for a group that loads one stretch. */                                    \
  X(prefetch_wavefronts, 0.39)                                                                                         \
  X(viewed_prefetch_instructions, 7.97)                                                                                \
  X(unfetched_dram, 1.03)       /* Without a prefetch, DRAM now and then runs out of requests. */                      \
  X(fetch_saving, 6.7)          /* The same as prefetch_saving, for resident blocks. */                                \
  X(resident_cycles, 1570)      /* What those spend before their first tile. */                                        \
  X(unheld_cycles, 383)         /* For each of their stages, when the tables do not fit shared memory. */              \
  X(resident_dram, 1.05)        /* They keep in step with one another, which DRAM does not like. */                    \
  X(cluster_seconds, 1.02e-07)                                                                                         \
  X(hop_cycles, 139)            /* From the last send to a cluster's inbox, to the first load from it. */              \
  X(cluster_block_cycles, 26.6) /* The same, added for each block of the cluster. */                                   \
  X(sent_sector_wavefronts, 0.0605)                                                                                    \
  X(sent_line_wavefronts, 0.198)                                                                                       \
  X(sent_part_wavefronts, 0.62)  /* Added for a sector that a send fills only in part. */                              \
  X(sent_bytes_per_cycle, 25.2) /* What an SM can send to the others of its cluster. */                                \
  X(sent_line_bytes, 7.66)      /* What each line that it sends costs beyond its sectors. */                           \
  X(narrow_instructions, 1.12)  /* For each value that is converted as it is loaded or stored. */                      \
  X(uneven_send_instructions, 7.3)                                                                                     \
  X(uneven_send_wavefronts, 3.84)                                                                                      \
  X(cluster_idle_blocks, 1.06)  /* How many of an SM's blocks are always waiting for their cluster. */                 \
  X(fetch_blocks, 2.81)         /* How many more blocks fetching ahead is worth. */                                    \
  X(miss_slope, 0.956)          /* With the next, the share that misses L2, from the bytes over its size. */           \
  X(miss_offset, 0.367)                                                                                                \
  X(in_place_misses, 0.868)                                                                                            \
  X(miss_cycles, 648)                                                                                                  \
  X(lockstep, 0.336)            /* In few waves the blocks load, compute and store together, so little overlaps. */    \
  X(sent_l2_weight, 0.177)      /* Sends share the way out of an SM with stores. */                                    \
  X(stall_weight, 0.554)                                                                                               \
  X(code_limit, 12500)          /* Instructions past which a kernel misses the instruction cache. */                   \
  X(crowding_weight, 0.00934)   /* For registers that are nearly all taken by values. */                               \
  X(spill_weight, 0.00213)      /* For each register that a thread is short of. */                                     \
  X(resident_spill_weight, 0.00439)                                                                                    \
  X(sharpness, 1.08)            /* The exponent of the soft maximum over the times of an SM's resources. */            \
  X(field_sharpness, 0.858)                                                                                            \
  X(l2_sharpness, 1.68)         /* The same between that and L2, and then between those and DRAM. */                   \
  X(dram_sharpness, 3.38)                                                                                              \
  X(drag, 0.0076)               /* The weight of their plain sum, which is added to that. */
// clang-format on

struct CostWeights {
#define WINGBEAT_MEMBER(name, value) double name = value;
  WINGBEAT_WEIGHTS(WINGBEAT_MEMBER)
#undef WINGBEAT_MEMBER
};

#define WINGBEAT_NAMED(name, value) std::pair{std::string_view(#name), &CostWeights::name},
inline constexpr std::array kCostWeightNames{WINGBEAT_WEIGHTS(WINGBEAT_NAMED)};
#undef WINGBEAT_NAMED

}  // namespace wingbeat::engine
