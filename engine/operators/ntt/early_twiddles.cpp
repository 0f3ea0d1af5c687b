#include "engine/operators/ntt/early_twiddles.hpp"

#include <algorithm>

#include "engine/passes/twiddles.hpp"

namespace wingbeat::engine {
namespace {

struct UnitsTwiddle {
  Step& step;
  Dim unit;
};

std::vector<UnitsTwiddle> twiddles_of(std::span<Stage> stages) {
  std::vector<UnitsTwiddle> twiddles;
  for (Stage& stage : stages) {
    const auto step = std::ranges::find(stage.steps, Step::Kind::twiddle, &Step::kind);
    if (step != stage.steps.end()) twiddles.push_back({*step, stage.unit});
  }
  return twiddles;
}

int64_t kib_of(const Ring& ring, int64_t entries) { return entries * ring.twiddle_bytes() * ring.moduli() >> 10; }

bool fits_l2(const Ring& ring, int64_t entries) { return kib_of(ring, entries) <= table_kib_in_l2(ring); }

// How many of a pass's twiddles stay as they are. The first can take the oldest bins off all the later ones.
size_t count_kept(const Graph& graph, const std::vector<UnitsTwiddle>& twiddles) {
  size_t kept = twiddles.size();
  for (int64_t grown = twiddles[0].step.table.length; kept > 1; --kept) {
    const int64_t length = twiddles[kept - 1].step.table.length;
    grown *= graph.extent(twiddles[kept - 1].unit);
    if (kib_of(graph.ring, length) <= kTableKibInL1 || grown >= length || !fits_l2(graph.ring, grown)) break;
  }
  return kept;
}

// The terms of a twiddle's index are the earlier bins, the oldest first.
void drop_oldest_bins(const Graph& graph, Step& twiddle, size_t count) {
  for (; count > 0; --count) {
    const int64_t extent = graph.extent(twiddle.index.front().dim);
    twiddle.index.erase(twiddle.index.begin());
    twiddle.table.length /= extent;
    twiddle.table.reversed_count /= extent;
    for (Term& term : twiddle.index) term.weight /= twiddle.table.reversed_count == 0 ? extent : 1;
  }
}

// Makes a twiddle pair its bins with all these positions. Its own unit's comes last.
void pair_with_positions(const Graph& graph, Step& twiddle, const Sum& positions) {
  Table& table = twiddle.table;
  table.kind = Table::Kind::bins_by_positions;
  table.sign = twiddle.sign;
  table.bins = table.length / graph.extent(positions.back().dim);
  table.step = positions.back().weight;
  table.count = table.length *= table.step;
  twiddle.kind = Step::Kind::filter;
  add_scaled(twiddle.index, positions, table.bins);
}

}  // namespace

void advance_coset_twiddles(const Graph& graph, std::span<Stage> stages, size_t last_pass_stages, Dim last_run) {
  const std::vector<UnitsTwiddle> early = twiddles_of(stages.first(stages.size() - last_pass_stages));
  const std::vector<UnitsTwiddle> late = twiddles_of(stages.last(last_pass_stages));
  if (early.empty() || late.size() < 2) return;
  const auto& [first, unit] = early.front();
  const int64_t cosets = graph.extent(first.index.front().dim);
  // Without the cosets, the last stage's table can be left to `advance_twiddles`.
  const int64_t longest = late[std::min(count_kept(graph, late), late.size() - 1) - 1].step.table.length;
  if (fits_l2(graph.ring, longest) || !fits_l2(graph.ring, longest / cosets)) return;
  // Each tile reads little of this table, so it may be twice as long as others.
  if (!fits_l2(graph.ring, first.table.length * graph.extent(last_run) / 2)) return;
  const int64_t weight = late.back().step.table.length / first.table.length;
  for (const UnitsTwiddle& twiddle : late) drop_oldest_bins(graph, twiddle.step, 1);
  pair_with_positions(graph, first, {{last_run, 1}, {unit, weight}});
}

void advance_twiddles(const Graph& graph, std::span<Stage> stages) {
  const std::vector<UnitsTwiddle> twiddles = twiddles_of(stages);
  if (twiddles.empty()) return;
  const size_t kept = count_kept(graph, twiddles);
  if (kept == twiddles.size()) return;
  Step& first = twiddles[0].step;
  Sum positions;
  int64_t weight = 1;
  for (size_t t = twiddles.size() - 1; t > 0; weight *= graph.extent(twiddles[t--].unit)) {
    if (t < kept) continue;
    drop_oldest_bins(graph, twiddles[t].step, first.index.size());
    positions.push_back({twiddles[t].unit, weight});
  }
  positions.push_back({twiddles[0].unit, weight});
  pair_with_positions(graph, first, positions);
}

}  // namespace wingbeat::engine
