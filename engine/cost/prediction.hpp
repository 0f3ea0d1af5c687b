// The time of a given mapping: the model's figure, and its calibration.
#pragma once

#include <array>
#include <deque>
#include <span>
#include <string_view>
#include <vector>

#include "engine/cost/cost.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

// What a calibration may know about a launch: how the model priced it, and the shape of its tiles. No trait names a
// problem or a length, so a correction applies to every launch of the same kind.
// clang-format off
#define WINGBEAT_TRAITS(X)                                                                                            \
  X(microseconds) X(dram_share) X(l2_share) X(issue_share) X(wavefront_share) X(latency_share) X(miss_share)          \
  X(copy_share) X(waves) X(tiles_per_sm) X(threads) X(blocks) X(warps) X(data_registers) X(spare_registers)           \
  X(code_size) X(code_per_sm) X(passes) X(stages) X(rounds_per_stage) X(guarded_stages) X(busy_threads) X(copies)     \
  X(largest_radix) X(smallest_radix) X(largest_prime) X(vector) X(is_prefetched) X(has_fifo) X(group_bytes)           \
  X(tile_bytes) X(shared_per_sm) X(read_run) X(written_run) X(shortest_run) X(sector_waste) X(partial_sectors)        \
  X(lines_per_sector) X(pages) X(table_traffic) X(views) X(has_product) X(word_bytes) X(stored_bytes) X(is_complex)   \
  X(arithmetic) X(instructions_per_byte) X(filled_share) X(wave_tail) X(permutations) X(global_views)                 \
  X(conflict_share) X(worst_conflict) X(lost_blocks) X(access_instructions) X(opens_with_copy) X(cluster)            \
  X(resident) X(idle_sms) X(is_in_place) X(sent_waste) X(divides_to_send) X(is_stretch_prefetched)     \
  X(is_modular) X(table_footprint) X(split_tables) X(first_radix) X(last_radix) X(closes_with_copy) X(send_share)  \
  X(is_preloaded)
// clang-format on

struct Traits {
#define WINGBEAT_MEMBER(name) double name = 0;
  WINGBEAT_TRAITS(WINGBEAT_MEMBER)
#undef WINGBEAT_MEMBER
};

#define WINGBEAT_NAMED(name) std::pair{std::string_view(#name), &Traits::name},
inline constexpr std::array kTraitNames{WINGBEAT_TRAITS(WINGBEAT_NAMED)};
#undef WINGBEAT_NAMED

// The lowered launch tells what the model does not count: bank conflicts and padding.
Traits traits_of(const Graph& graph, std::span<const PassChoice> passes, const LaunchPlan& launch,
                 const LaunchEstimate& estimate, const Machine& machine);

// What the cost model gets wrong on one architecture, learnt from timings by a small network.
bool has_calibration(int architecture);

// The factor on the model's time for a launch with these traits; 1 on an architecture that has no calibration.
double correction(int architecture, const Traits& traits);

// Counts the mapping's work once, so that it can be priced under many weights.
class Prediction {
 public:
  // `lower` must accept the two.
  Prediction(Graph graph, const Mapping& mapping);
  Prediction(const Prediction&) = delete;
  Prediction& operator=(const Prediction&) = delete;

  // With the architecture's calibration, if it has one. The schedule is the mapping, lowered.
  double seconds(const Machine& machine, const Schedule& schedule) const;
  double modelled_seconds(const Machine& machine) const;
  // One for each launch, before any calibration.
  std::vector<Traits> traits(const Machine& machine, const Schedule& schedule) const;

 private:
  struct Launch {
    LaunchOptions options;
    std::vector<PassChoice> passes;
  };

  Graph graph_;
  Outline outline_;
  std::deque<PassWorkload> workloads_;
  std::deque<TiledPass> tiled_;
  std::vector<Launch> launches_;
};

}  // namespace wingbeat::engine
