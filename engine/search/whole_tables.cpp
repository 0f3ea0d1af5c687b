// A split table of twiddles costs a product for each entry that is read, and a whole one room in the caches. The model
// is too coarse to weigh those, so these choices are measured.
#include "engine/search/search.hpp"

#include <algorithm>
#include <span>

#include "engine/passes/twiddles.hpp"

namespace wingbeat::engine {
namespace {

constexpr int64_t kLargestSmallRadix = 16;

std::span<const Stage> stages_of(const Graph& graph, const LaunchOutline& launch) {
  return std::span(graph.stages).first(launch.passes.back().end_stage).subspan(launch.passes.front().first_stage);
}

bool has_table_to_join(const Graph& graph, const Stage& stage, const PassOptions& options) {
  return std::ranges::any_of(stage.steps, [&](const Step& step) {
    return step.kind == Step::Kind::twiddle && splits_twiddles(graph, options, step, graph.extent(stage.unit)) &&
           !splits_twiddles(graph, {.twiddles = options.twiddles, .split = kWholeTableKib}, step,
                            graph.extent(stage.unit));
  });
}

// They pay where every power is read, where each block of a cluster reads only its own part, and where one block takes
// a line there and back by small radices. Resident blocks could not hold them, and a short launch would wait for them.
bool gains_by_whole_tables(const Graph& graph, const LaunchOutline& launch, const PassOptions& first,
                           const LaunchOptions& options) {
  const std::span<const Stage> stages = stages_of(graph, launch);
  const auto has_table = [&](const Stage& stage) { return has_table_to_join(graph, stage, first); };
  if (options.resident > 0 || std::ranges::none_of(stages, has_table)) return false;
  if (first.twiddles == Twiddles::table) return true;
  if (options.preload != 0) return false;
  const auto turns_back = [](const Stage& stage) {
    return std::ranges::count(stage.steps, Step::Kind::dft, &Step::kind) > 1;
  };
  if (std::ranges::none_of(stages, turns_back)) return options.cluster > 1 && first.columns == 1;
  const auto is_small = [&](const Stage& stage) {
    return stage.unit == kNoDim || graph.extent(stage.unit) <= kLargestSmallRadix;
  };
  return launch.passes.size() == 1 && std::ranges::all_of(stages, is_small);
}

}  // namespace

// In a prime field every value takes that product, so a whole table is quicker even from L2.
int table_limit(const Graph& graph, const LaunchOutline& launch) {
  if (!graph.ring.field) return PassOptions{}.split;
  const int fits_l2 = table_kib_in_l2(graph.ring);
  for (const Stage& stage : stages_of(graph, launch)) {
    for (const Step& step : stage.steps) {
      const int64_t entries = step.kind == Step::Kind::twiddle  ? step.table.length
                              : step.kind == Step::Kind::layers ? step.table.entries()
                                                                : 0;
      const int64_t kib = entries * graph.ring.twiddle_bytes() * graph.ring.moduli() >> 10;
      if (kib > kTableKibInL1 && kib <= fits_l2) return fits_l2;
    }
  }
  return kTableKibInL1;
}

Mapping with_whole_tables(Mapping mapping, const Graph& graph) {
  if (graph.ring.field || is_software(graph.ring.compute, graph.ring.precision)) return mapping;
  std::span<PassOptions> later = mapping.passes;
  auto options = mapping.launches.begin();
  for (const LaunchOutline& launch : make_outline(graph, mapping.launches).launches) {
    const std::span passes = later.first(launch.passes.size());
    later = later.subspan(passes.size());
    if (!gains_by_whole_tables(graph, launch, passes[0], *options++)) continue;
    for (PassOptions& pass : passes) pass.split = kWholeTableKib;
  }
  return mapping;
}

}  // namespace wingbeat::engine
