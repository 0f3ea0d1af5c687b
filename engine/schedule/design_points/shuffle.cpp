#include "engine/schedule/design_points/shuffle.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {
namespace {

// One bit of a digit.
using Bit = std::pair<Dim, int>;

// The run's bits as a layout places them: those of the register's number, lowest first, then those of the lane's.
std::vector<Bit> placed_bits(const ShuffledRun& run, const StageLayout& layout) {
  const auto bits_of = [&](Dim dim) {
    std::vector<Bit> bits(ceil_log2(layout.extent_in_tile(dim)));
    for (int bit = 0; bit < std::ssize(bits); ++bit) bits[bit] = {dim, bit};
    return bits;
  };
  std::vector<Bit> placed;
  for (size_t i = 0; i + 1 < run.units.size(); ++i) {
    const std::vector<Bit> bits = bits_of(layout.item_order()[i]);
    placed.insert(placed.end(), bits.begin(), bits.end());
  }
  const std::vector<Bit> unit = bits_of(layout.unit());
  placed.insert(placed.begin() + ceil_log2(layout.layout().vector), unit.begin(), unit.end());
  return placed;
}

}  // namespace

ShuffledRun shuffled_run(const Graph& graph, size_t stage) {
  const auto is_shuffled = [&](size_t s) {
    return s < graph.stages.size() && graph.stages[s].before == Boundary::warp;
  };
  if (!is_shuffled(stage) && !is_shuffled(stage + 1)) return {};
  size_t first = stage;
  while (is_shuffled(first)) --first;
  ShuffledRun run;
  int64_t elements = 1;
  for (size_t s = first; s == first || is_shuffled(s); ++s) {
    const Dim unit = graph.stages[s].unit;
    const int64_t radix = unit == kNoDim ? 1 : graph.extent(unit);
    if (radix < 2 || !is_power_of_two(radix) || !graph.stages[s].pinned.empty() ||
        (s > first &&
         !(graph.stages[s - 1].write().definitions.empty() && graph.stages[s].read().definitions.empty()))) {
      reject("~ joins two radices of one line, both powers of two: use * here");
    }
    if (std::find(run.units.begin(), run.units.end(), unit) != run.units.end()) continue;
    run.units.push_back(unit);
    elements *= radix;
    if (elements > kMaxRadix * kWarpThreads) {
      reject("the radices that ~ joins must multiply to {} at most, to fit a warp", kMaxRadix * kWarpThreads);
    }
    run.registers = static_cast<int>(std::max<int64_t>({run.registers, radix, elements / kWarpThreads}));
  }
  return run;
}

Shuffle plan_shuffle(const ShuffledRun& run, const StageLayout& writer, const StageLayout& reader) {
  std::vector<Bit> placed = placed_bits(run, writer);
  const std::vector<Bit> wanted = placed_bits(run, reader);
  const int register_bits = ceil_log2(run.registers);
  const auto place_of = [&](const Bit& bit) {
    return static_cast<int>(std::find(placed.begin(), placed.end(), bit) - placed.begin());
  };
  Shuffle shuffle;
  const auto trade = [&](int in_lane, int in_register) {
    shuffle.trades.push_back({in_lane - register_bits, in_register});
    std::swap(placed[in_lane], placed[in_register]);
  };
  for (int place = register_bits; place < std::ssize(placed); ++place) {
    if (placed[place] == wanted[place]) continue;
    // A trade swaps a lane bit with a register bit, so moving a bit within the lane number takes two.
    if (place_of(wanted[place]) >= register_bits) trade(place_of(wanted[place]), 0);
    trade(place, place_of(wanted[place]));
  }
  for (int bit = 0; bit < register_bits; ++bit) {
    shuffle.renaming.digits.push_back({Source::reg, int64_t{1} << bit, 2, int64_t{1} << place_of(wanted[bit])});
  }
  return shuffle;
}

}  // namespace wingbeat::engine
