#include "engine/passes/access.hpp"

#include <algorithm>
#include <cmath>

namespace wingbeat::engine {
namespace {

double typical_step(const View& view) {
  switch (view.kind) {
    case View::Kind::pairs:
    case View::Kind::evens_then_odds:
    case View::Kind::opposite_pairs:
      return 2;
    case View::Kind::mirrored:
      return 0.5;
    case View::Kind::spread:
      return 1 / double(view.arguments[0]);
    default:
      return 1;
  }
}

// Appends the definition's view to the chain. The line that it views is a term either of an earlier link's position or
// of the offset in memory. That term is taken out, and its weight becomes the new link's stride.
void add_link(const Definition& definition, Chain& chain) {
  const auto has_line = [&](const Sum& sum) { return has_term(sum, definition.whole); };
  const auto outer = std::ranges::find_if(chain.links, has_line, &Link::position);
  const bool is_outermost = outer == chain.links.end();
  if (!chain.links.empty()) chain.links.back().is_across = !has_line(chain.links.back().position);
  const int64_t stride = substitute(is_outermost ? chain.offset : outer->position, definition.whole, {});
  chain.links.push_back({&*definition.view, stride, definition.parts, false, is_outermost});
}

}  // namespace

Reach Chain::reach(Dim dim) const {
  const auto found = std::ranges::find(reaches, dim, &Reach::dim);
  return found == reaches.end() ? Reach{} : *found;
}

std::vector<Dim> Chain::by_distance(std::vector<Dim> dims) const {
  const auto key = [&](Dim dim) { return dim == kBatchDim ? HUGE_VAL : reach(dim).distance; };
  std::stable_sort(dims.begin(), dims.end(), [&](Dim a, Dim b) { return key(a) < key(b); });
  return dims;
}

std::vector<Dim> Chain::moving_first(std::vector<Dim> dims) const {
  dims = by_distance(std::move(dims));
  std::stable_partition(dims.begin(), dims.end(), [&](Dim dim) { return reach(dim).distance > 0; });
  return dims;
}

std::vector<Dim> filter_order(const Graph& graph, const Transfer& filter, std::vector<Dim> digits) {
  return resolve(graph.arrays[filter.array].binding->strides, filter.definitions).moving_first(std::move(digits));
}

Chain resolve(const Sum& strides, std::span<const Definition> definitions) {
  Chain chain{strides};
  chain.reaches.reserve(strides.size() + 3 * definitions.size());
  for (const Term& term : strides)
    chain.reaches.push_back({term.dim, std::fabs(double(term.weight)), term.weight, term.dim});
  for (const Definition& definition : definitions) {
    if (definition.repeats()) {
      chain.reaches.push_back({definition.parts[0].dim, Reach::kRepeating});
      continue;
    }
    const Reach whole = chain.reach(definition.whole);
    double distance = whole.distance;
    int64_t stride = 0;
    if (!definition.view) {
      stride = substitute(chain.offset, definition.whole, definition.parts);
      for (Link& link : chain.links) substitute(link.position, definition.whole, definition.parts);
    } else if (definition.view->kind == View::Kind::pairs && chain.links.empty() && distance != 0) {
      chain.pair_gap = substitute(chain.offset, definition.whole, {{definition.parts[0].dim, 2}});
    } else {
      add_link(definition, chain);
    }
    if (definition.view) distance *= typical_step(*definition.view);
    for (const Term& part : definition.parts) {
      chain.reaches.push_back({part.dim, distance * double(part.weight), stride * part.weight, whole.root});
    }
  }
  return chain;
}

}  // namespace wingbeat::engine
