#include "engine/passes/scale_groups.hpp"

#include <algorithm>

#include "engine/math/integers.hpp"

namespace wingbeat::engine {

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
