#include "engine/passes/tiling.hpp"

#include <functional>
#include <utility>

#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {
namespace {

std::vector<Dim> without_unit_digits(const Graph& graph, std::vector<Dim> order) {
  std::erase_if(order, [&](Dim dim) { return !graph.is_argument(dim) && graph.extent(dim) == 1; });
  return order;
}

// `order` is a stage's digits, the nearest in memory first. If the pass carries the nearest, its lines are strided, and
// only a tile of several columns coalesces. Returns the digits to take those columns from, or nothing otherwise.
std::vector<Dim> strided_order(const Graph& graph, const PassOutline& pass, std::vector<Dim> order) {
  order = without_unit_digits(graph, std::move(order));
  if (!pass.carries(order[0]) || order[0] == kBatchDim) return {};
  std::erase_if(order, [&](Dim dim) { return !pass.carries(dim); });
  return order;
}

// The same for a side whose lines are contiguous, but so short that only several of them fill two sectors.
std::vector<Dim> short_lines_order(const Graph& graph, const PassOutline& pass, const Chain& chain, Scalar scalar) {
  std::vector<Dim> order = without_unit_digits(graph, chain.by_distance(pass.carried));
  const bool are_short = order[0] != kBatchDim && chain.reach(order[0]).distance * bytes_of(scalar) < 2 * kSectorBytes;
  return are_short ? order : std::vector<Dim>{};
}

// The same for a prepared filter, if the pass multiplies by one.
std::vector<Dim> strided_in_filter(const Graph& graph, const PassOutline& pass) {
  for (const Stage& stage : pass.stages(graph)) {
    if (stage.filter() != nullptr)
      return strided_order(graph, pass, filter_order(graph, *stage.filter(), stage.digits));
  }
  return {};
}

}  // namespace

const Share* Tiling::find(Dim dim) const {
  const auto found = std::find_if(shares.begin(), shares.end(), [&](const Share& share) { return share.dim == dim; });
  return found == shares.end() ? nullptr : &*found;
}

int64_t Tiling::extent(const Graph& graph, Dim dim) const {
  const Share* const share = find(dim);
  return share != nullptr ? share->columns : graph.extent(dim);
}

int64_t Tiling::columns() const {
  int64_t product = 1;
  for (const Share& share : shares) product *= share.columns;
  return product;
}

int64_t Tiling::tiles() const {
  int64_t product = 1;
  for (const Share& share : shares) product *= share.tiles;
  return product;
}

ColumnOrder::ColumnOrder(const Graph& graph, const PassOutline& pass)
    : graph_(graph),
      grid_(collect(pass.read.by_distance(pass.carried),
                    [&](Dim dim) {
                      return Share{
                          .dim = dim, .extent = pass.extent(graph, dim), .repeats = pass.read.reach(dim).repeats()};
                    })),
      first_(strided_order(graph, pass, pass.read.by_distance(graph.stages[pass.first_stage].digits))),
      second_(strided_order(graph, pass, pass.write.by_distance(graph.stages[pass.end_stage - 1].digits))) {
  const bool loads_lines = first_.empty();
  if (loads_lines) std::swap(first_, second_);
  is_second_optional_ = is_strided() && second_.empty();
  if (is_second_optional_) {
    second_ = loads_lines ? short_lines_order(graph, pass, pass.read, pass.source.scalar)
                          : short_lines_order(graph, pass, pass.write, pass.target.scalar);
  }
  if (first_.empty()) first_ = strided_in_filter(graph, pass);
  if (!second_.empty() && second_[0] == first_[0]) second_.clear();
}

Tiling ColumnOrder::take(int64_t columns) const {
  Tiling tiling{grid_};
  const auto grow = [&](const std::vector<Dim>& order, int64_t total) {
    for (const Dim dim : order) {
      Share& share = *std::ranges::find(tiling.shares, dim, &Share::dim);
      const int64_t room = total / (tiling.columns() / share.columns);
      share.columns = graph_.is_argument(dim) ? room : std::min(room, share.extent);
    }
  };
  if (second_.empty() || is_second_optional_) grow(is_strided() ? first_ : collect(grid_, &Share::dim), columns);
  if (!second_.empty()) {
    const Tiling one_sided = std::exchange(tiling, {grid_});
    grow(first_, std::min(columns, int64_t{1} << ceil_div(ceil_log2(columns), 2)));
    grow(second_, columns);
    // A mapping's threads and shared memory were chosen for that many columns.
    if (is_second_optional_ && tiling.columns() != one_sided.columns()) tiling = one_sided;
  }
  // Tiles that load the same values go to neighbouring blocks, which then find them in L2.
  const auto repeating = std::ranges::find_if(tiling.shares, &Share::repeats);
  if (repeating != tiling.shares.end()) std::rotate(tiling.shares.begin(), repeating, repeating + 1);
  return tiling;
}

int stage_vector(const Graph& graph, const PassOutline& pass, size_t s, int most) {
  constexpr int kMostWords = 64;
  const Stage& stage = graph.stages[s];
  if (graph.fields_held(stage) > 1) return graph.fields_held(stage);
  if (stage.quad != kNoDim) return 2;
  // A dense product spends its time reading the matrix, which two columns can share.
  if (!stage.pinned.empty())
    return graph.extent(stage.digits.back()) % 2 == 0 && graph.ring.compute != Scalar::f64 &&
                   !is_double_word(graph.ring.compute)
               ? 2
               : 1;
  const Chain& chain = s == pass.first_stage ? pass.read : pass.write;
  // Behind a view, elements move one by one.
  if (graph.ring.field && stage.unit == kNoDim) most = chain.links.empty() ? kWidestAccessBytes / 4 : 1;
  if (most == 1 || (s != pass.first_stage && s + 1 != pass.end_stage)) return 1;
  const Dim nearest = without_unit_digits(graph, chain.by_distance(stage.digits))[0];
  if (nearest == stage.unit || !graph.takes_vector(nearest)) return 1;
  const int64_t words =
      (stage.unit == kNoDim ? 1 : graph.extent(stage.unit)) * words_per_element(graph.ring.compute, stage.is_complex);
  // A vector wider than one access would be split into accesses that each fill only part of a sector.
  if (s == pass.first_stage) most = std::min(most, kWidestAccessBytes / bytes_of(pass.source.scalar));
  if (s + 1 == pass.end_stage) most = std::min(most, kWidestAccessBytes / bytes_of(pass.target.scalar));
  while (most > 1 && (graph.extent(nearest) % most != 0 || most * words > kMostWords)) most /= 2;
  return std::max(most, 1);
}

bool fills_tensor_tiles(const Graph& graph, const PassOutline& pass, const Tiling& tiling) {
  constexpr int64_t kColumnsInWarp = 16;
  return std::ranges::all_of(pass.stages(graph), [&](const Stage& stage) {
    if (stage.quad == kNoDim) return true;
    const int64_t extent = graph.extent(stage.digits.back());
    const int64_t columns = tiling.extent(graph, stage.digits.back());
    return columns % kColumnsInWarp == 0 && extent % columns == 0;
  });
}

int64_t group_stretch(const Graph& graph, const PassOutline& pass, const Tiling& tiling) {
  if (graph.launch.row_axes > 0 || graph.stages[pass.first_stage].before != Boundary::memory) return 0;
  const Array& source = graph.read_by(pass.first_stage);
  // The caller's fields lie anywhere, whatever their typical stride says.
  const auto are_several = [&](Dim dim) { return graph.counts_fields(dim) && graph.extent(dim) > 1; };
  if (is_callers(pass.source.space) && std::ranges::any_of(source.dims, are_several)) return 0;
  int64_t loaded = pass.elements_per_column(graph, source.dims) * (source.is_complex_in_memory() ? 2 : 1);
  int64_t stretch = 0;
  int64_t covered = 0;
  for (const Share& share : tiling.shares) {
    const int64_t stride = pass.read.reach(share.dim).stride;
    const bool is_whole = share.dim == tiling.dealt || (share.dim != kBatchDim && share.columns >= share.extent);
    loaded *= is_whole ? share.extent : share.columns;
    if (is_whole) continue;
    if (stride <= 0 || (stretch > 0 && (stride != covered || share.columns > 1))) return 0;
    if (stretch == 0) stretch = stride * share.columns;
    covered = stride * share.extent;
  }
  const auto is_within = [&](Dim digit) {
    return (digit != tiling.dealt && tiling.extent(graph, digit) == 1) ||
           pass.read.reach(digit).distance < double(stretch);
  };
  const bool has_few_gaps = stretch >= kLineBytes && 4 * stretch <= 5 * loaded;
  return has_few_gaps && std::ranges::all_of(graph.stages[pass.first_stage].digits, is_within) ? stretch : 0;
}

std::vector<GroupDigit> form_groups(const Graph& graph, std::span<Tiling> tilings) {
  std::vector<GroupDigit> group;
  for (const Share& share : tilings[0].shares) {
    const int64_t span = group_span(graph, share.dim, tilings, std::identity{});
    if (span == 0) continue;
    group.push_back({share.dim, span, ceil_div(share.extent, span)});
  }
  for (Tiling& tiling : tilings) {
    for (Share& share : tiling.shares) {
      if (share.dim == tiling.dealt) continue;
      const auto digit = std::find_if(group.begin(), group.end(), [&](const auto& g) { return g.dim == share.dim; });
      share.tiles = ceil_div(digit == group.end() ? share.extent : digit->span, share.columns);
    }
  }
  return group;
}

Sum traced(Sum sum, const Chain& chain, std::span<const Definition> definitions) {
  for (const Definition& definition : definitions) {
    const auto is_own = [&](const Link& link) { return link.view == &*definition.view; };
    if (!definition.view) {
      substitute(sum, definition.whole, definition.parts);
    } else if (definition.view->kind == View::Kind::pairs && chain.pair_gap != 0 &&
               std::none_of(chain.links.begin(), chain.links.end(), is_own)) {
      substitute(sum, definition.whole, {{definition.parts[0].dim, 2}, {kPartDim, 1}});
    }
  }
  return sum;
}

// The ordinal is a mixed-radix number. Its low digits are the element's position along the last axis, for as long as
// the tile covers that contiguously. The tile's other digits come above, so no two scale groups get one number.
std::optional<ScaleGroupNumbers> scale_groups_in_tile(const Graph& graph, const PassOutline& pass,
                                                      const Tiling& tiling) {
  const EndSteps& steps = *measured_steps(graph, pass);
  const std::vector<Definition>& definitions = graph.stages[pass.end_stage - 1].write().definitions;
  const auto in_tile = [&](Dim dim) { return dim == kPartDim ? 2 : tiling.extent(graph, dim); };
  const auto is_whole = [&](const Term& term) {
    return term.dim == kPartDim || (!graph.is_argument(term.dim) && in_tile(term.dim) >= graph.extent(term.dim));
  };
  Sum others = traced(graph.written_by(pass.end_stage - 1).all_dims(), pass.write, definitions);
  // A view can send any element of its line anywhere, so the tile must have all of the line.
  for (const Term& term : others) {
    const Sum digits = in_digits({{term.dim, 1}}, definitions);
    const bool is_line = digits.size() != 1 || digits[0].dim != term.dim;
    if (is_line && !std::ranges::all_of(digits, is_whole)) return std::nullopt;
  }

  Sum position = traced(steps.positions.back(), pass.write, definitions);
  std::erase_if(position, [&](const Term& term) { return term.dim != kPartDim && graph.extent(term.dim) == 1; });
  std::sort(position.begin(), position.end(), [](const Term& a, const Term& b) { return a.weight < b.weight; });
  ScaleGroupNumbers numbers{{}, steps.scale_group};
  int64_t run = 1;
  bool is_cut_short = false;
  for (const Term& term : position) {
    if (is_cut_short && term.weight % steps.scale_group != 0) return std::nullopt;
    if (is_cut_short) continue;
    numbers.ordinal.push_back(term);
    substitute(others, term.dim, {});
    run = term.weight * in_tile(term.dim);
    is_cut_short = !is_whole(term);
    if (is_cut_short && run % steps.scale_group != 0) return std::nullopt;
  }
  int64_t span = round_up(run, steps.scale_group);
  if (steps.scale_group == steps.shape.back()) numbers = {{}, span = 1};
  for (auto term = others.rbegin(); term != others.rend(); span *= in_tile(term++->dim)) {
    numbers.ordinal.push_back({term->dim, span});
  }
  numbers.count = span / numbers.divisor;
  return numbers;
}

}  // namespace wingbeat::engine
