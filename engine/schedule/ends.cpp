#include "engine/schedule/ends.hpp"

#include <algorithm>
#include <numeric>

#include "engine/common/error.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"
#include "engine/passes/tiling.hpp"
#include "engine/schedule/lowering.hpp"

namespace wingbeat::engine {
namespace {

// Turns sums of the array's dimensions into coordinates of one access. A position behind a view is not a sum of digits,
// and is known only at run time. So each axis's outermost view passes it on, in a bit field of one 64-bit word.
class Locator {
 public:
  Locator(const Graph& graph, const StageLayout& layout, const Chain& chain, const Array& array,
          std::span<const Definition> definitions, Access& access)
      : layout_(layout), chain_(chain), definitions_(definitions) {
    Sum all = trace(array.all_dims());
    int bit = 0;
    for (const Definition& definition : definitions) {
      if (!definition.view || substitute(all, definition.whole, {}) == 0) continue;
      for (size_t i = 0; i < chain.links.size(); ++i) {
        if (chain.links[i].view != &*definition.view) continue;
        const int bits = std::max(1, ceil_log2(graph.extent(definition.whole)));
        lines_.emplace_back(definition.whole, OnLine{bit, bits});
        access.links[i].stride = int64_t{1} << bit;
        bit += bits;
      }
    }
    if (bit > 62) reject("these axes are too many and too long for load and store steps: transform fewer at once");
    if (!lines_.empty()) lines_.back().second.bits = 0;
  }

  Sum trace(const Sum& sum) const { return traced(sum, chain_, definitions_); }

  Coordinate of_traced(Sum sum, Scope scope, bool is_wide) const {
    Coordinate coordinate{.per_part = substitute(sum, kPartDim, {})};
    for (auto [dim, line] : lines_) {
      line.weight = substitute(sum, dim, {});
      if (line.weight != 0) coordinate.lines.push_back(line);
    }
    coordinate.digits = layout_.index(sum, scope);
    coordinate.digits.is_wide |= is_wide;
    return coordinate;
  }

  // A tile's overhang can double the range.
  Coordinate at(const Sum& sum, int64_t range = INT64_MAX) const {
    return of_traced(trace(sum), Scope::grid, range > INT32_MAX / 2);
  }

 private:
  const StageLayout& layout_;
  const Chain& chain_;
  std::span<const Definition> definitions_;
  std::vector<std::pair<Dim, OnLine>> lines_;
};

// How many neighbouring window entries one aligned read can fetch for this access.
int entries_in_run(const Coordinate& entry, int paired, int width, int bytes) {
  const std::vector<IndexDigit>& digits = entry.digits.digits;
  if (paired == 2 && entry.per_part != 1) return 1;
  for (int run = std::min(paired * width, kWidestAccessBytes / bytes); run > 1; run /= 2) {
    const int registers = run / paired;
    const auto is_run = [&](const IndexDigit& digit) {
      return digit.source == Source::reg && digit.divisor == 1 && digit.weight == paired &&
             digit.extent % registers == 0;
    };
    const auto is_aligned = [&](const IndexDigit& digit) { return is_run(digit) || digit.weight % run == 0; };
    if ((registers == 1 || std::any_of(digits.begin(), digits.end(), is_run)) &&
        std::all_of(digits.begin(), digits.end(), is_aligned) &&
        std::ranges::all_of(entry.lines, [&](const OnLine& line) { return line.weight % run == 0; })) {
      return run;
    }
  }
  return 1;
}

// As `divided`, for a coordinate.
std::optional<Coordinate> divided_coordinate(Coordinate ordinal, int64_t divisor) {
  if (!ordinal.lines.empty() || (ordinal.per_part % divisor != 0 && divisor % (2 * ordinal.per_part) != 0))
    return std::nullopt;
  ordinal.per_part /= divisor;
  std::optional<Index> digits = divided(std::move(ordinal.digits), divisor);
  if (!digits) return std::nullopt;
  ordinal.digits = std::move(*digits);
  return ordinal;
}

// How many neighbouring threads share a scale group, and can reduce by shuffles. Those need whole warps.
int lanes_in_common(const Index& number, int threads) {
  int64_t lanes = threads % kWarpThreads == 0 ? kWarpThreads : 1;
  for (const IndexDigit& digit : number.digits)
    lanes = digit.source == Source::item ? std::gcd(lanes, digit.divisor) : lanes;
  return static_cast<int>(lanes);
}

// The output's elements, row-major, with each line of the last axis rounded up to whole scale groups.
ScaleGroupNumbers scale_groups_in_grid(const EndSteps& steps) {
  std::vector<int64_t> shape = steps.shape;
  std::vector<Sum> positions = steps.positions;
  const int64_t in_line = ceil_div(shape.back(), steps.scale_group);
  // A scale group that is a whole line needs no position.
  const int64_t divisor = in_line == 1 ? 1 : steps.scale_group;
  if (in_line == 1) positions.back().clear();
  shape.back() = in_line * divisor;
  ScaleGroupNumbers numbers{flat_index(positions, shape), divisor};
  add_scaled(numbers.ordinal, steps.row, product_of(shape));
  return numbers;
}

Quotient quotient_of(const Coordinate& ordinal, int64_t divisor) {
  const std::optional<Coordinate> plain = divided_coordinate(ordinal, divisor);
  return {plain.value_or(ordinal), plain ? 1 : divisor};
}

void number_for_code(const Graph& graph, const StageLayout& layout, const Binding& binding, const Locator& locator,
                     End& end) {
  const EndSteps& steps = *binding.steps;
  Sum strides = binding.strides;
  if (graph.launch.row_axes > 0) substitute(strides, kBatchDim, {});
  end.address = locator.at(strides, 0);
  end.address.digits = with_row_offset(graph, layout, end.address.digits, steps.side, end.stored_parts);
  for (Term& term : strides) term.weight /= end.stored_parts;
  end.offset = locator.at(strides);
  end.offset.digits = with_row_offset(graph, layout, end.offset.digits, steps.side, 1);
  end.row = locator.at(steps.row);
  end.index = locator.at(flat_index(steps), product_of(steps.shape));
  for (size_t axis = 0; axis < steps.shape.size(); ++axis)
    end.positions.push_back(locator.at(steps.positions[axis], steps.shape[axis]));
}

}  // namespace

Peaks EndLowering::place_peaks(const std::optional<ScaleGroupNumbers>& in_tile, Scalar real) {
  if (!in_tile) return {};
  const int64_t scalar_bytes = bytes_of(context_.graph.ring.compute);
  // Rader's algorithm stores element 0 apart from the rest, and both share the peaks.
  if (!peaks_byte_) {
    peaks_byte_ = round_up(shared_scalars_ * scalar_bytes, bytes_of(real));
    shared_scalars_ = ceil_div(*peaks_byte_ + in_tile->count * bytes_of(real), scalar_bytes);
  }
  return {true, *peaks_byte_, in_tile->count};
}

void EndLowering::attach(const StageLayout& layout, const Chain& chain, const Array& array, Access& access) {
  const Graph& graph = context_.graph;
  const PassOutline& pass = context_.pass;
  const EndSteps& steps = *array.steps();
  const Transfer& transfer =
      steps.side == Side::input ? graph.stages[pass.first_stage].read() : graph.stages[pass.end_stage - 1].write();
  const Locator locator(graph, layout, chain, array, transfer.definitions, access);

  End end{.steps = array.binding->steps,
          .stored_parts = array.is_complex_in_memory() ? 2 : 1,
          .own_parts = array.is_complex ? 2 : 1,
          .paired = chain.pair_gap != 0 ? 2 : 1};
  number_for_code(graph, layout, *array.binding, locator, end);
  if (access.gap != 0) access.alignment = std::min(array.binding->type.bytes(), kWidestAccessBytes);

  if (steps.window_values > 0) {
    end.window_byte = steps_.use({.kind = Table::Kind::window, .count = steps.window_values}).byte;
    end.window_entry = steps.window_values == steps.shape.back() ? end.positions.back() : end.index;
    end.window_run = entries_in_run(end.window_entry, end.paired, access.width, bytes_of(steps.real));
  }
  if (steps.scale_group > 0) {
    const ScaleGroupNumbers in_grid = scale_groups_in_grid(steps);
    end.scale_entry = quotient_of(locator.at(in_grid.ordinal), in_grid.divisor);
    // Teams share no barrier, so they cannot keep peaks in the tile.
    const auto in_tile = context_.teams > 1 ? std::nullopt : scale_groups_in_tile(graph, pass, context_.tiling);
    Peaks& peaks = end.peaks.emplace(place_peaks(in_tile, steps.real));
    peaks.number = in_tile ? quotient_of(locator.of_traced(in_tile->ordinal, Scope::tile, false), in_tile->divisor)
                           : end.scale_entry;
    if (peaks.number.divisor == 1 && access.links.empty())
      peaks.lanes = lanes_in_common(peaks.number.ordinal.digits, context_.threads);
  }
  access.end = std::make_shared<const End>(std::move(end));
}

Access points_between(const Between& between, const StageLayout& layout) {
  const EndSteps& steps = between.steps;
  const int64_t points = product_of(steps.shape);
  const auto at = [&](const Sum& sum, bool is_along_line, bool is_wide) {
    Coordinate coordinate{layout.index(sum, Scope::grid), between.is_paired && is_along_line ? 1 : 0};
    coordinate.digits.is_wide |= is_wide;
    return coordinate;
  };
  // A tile's overhang can double the range.
  const bool is_long = points > INT32_MAX / 2;
  Sum offset = flat_index(steps);
  add_scaled(offset, steps.row, points);
  End end{.row = at(steps.row, false, true),
          .index = at(flat_index(steps), true, is_long),
          .offset = at(offset, true, true)};
  for (const Sum& position : steps.positions)
    end.positions.push_back(at(position, &position == &steps.positions.back(), is_long));
  return {.bounds = layout.bounds(Scope::grid), .end = std::make_shared<const End>(std::move(end))};
}

Access used_to(End::Use use, Access access) {
  if (!access.end) return access;
  End end = *access.end;
  end.use = use;
  access.end = std::make_shared<const End>(std::move(end));
  return access;
}

const End* last_end(const LaunchPlan& launch) { return launch.passes.back().stages.back().store.end.get(); }

void add_measuring_launch(Schedule& schedule) {
  if (peaks_bytes(schedule, 1) == 0) return;
  if (schedule.launches.size() == kMaxLaunches)
    reject("measuring the groups takes one launch more than {}", kMaxLaunches);
  LaunchPlan measuring = schedule.launches.back();
  StagePlan& last = measuring.passes.back().stages.back();
  last.store = used_to(End::Use::measure, last.store);
  last.measures = true;
  last.stores = false;
  schedule.launches.insert(schedule.launches.end() - 1, std::move(measuring));
}

int64_t peaks_bytes(const Schedule& schedule, int64_t batch) {
  const End* const end = last_end(schedule.launches.back());
  if (end == nullptr || !end->peaks || end->peaks->is_in_tile) return 0;
  return round_up(batch * end->steps->scale_groups_per_batch_step * bytes_of(end->steps->real), kLineBytes);
}

}  // namespace wingbeat::engine
