#include "engine/plan/mapping.hpp"

#include <algorithm>

#include "engine/common/error.hpp"

namespace wingbeat::engine {

int64_t length_of(const Node& factor) {
  switch (factor.kind) {
    case Node::Kind::axis:
      return length_of(factor.inner);
    case Node::Kind::real:
      return 2 * length_of(factor.inner);
    case Node::Kind::copy:
      return 1;
    default:
      return factor.size;
  }
}

int64_t length_of(const Recipe& factors) {
  constexpr int64_t kFarTooLong = int64_t{1} << 40;
  int64_t length = 1;
  for (const Node& factor : factors) {
    if (__builtin_mul_overflow(length, length_of(factor), &length) || length > kFarTooLong) {
      reject("the factors {} multiply to more than any axis holds", to_text(factors));
    }
  }
  return length;
}

std::vector<Boundary> cuts_of(const Recipe& recipe) {
  std::vector<Boundary> cuts;
  for (const Node& node : recipe) {
    if (&node != &recipe.front() && node.before != Boundary::shared) cuts.push_back(node.before);
    const std::vector<Boundary> inner = cuts_of(node.inner);
    cuts.insert(cuts.end(), inner.begin(), inner.end());
    if (node.is_convolution()) cuts.insert(cuts.end(), inner.rbegin(), inner.rend());
    // Untangling pairs bins from opposite ends of the line, so after a cut line it needs a pass of its own.
    if (node.kind == Node::Kind::real && !inner.empty()) cuts.push_back(Boundary::memory);
  }
  return cuts;
}

Recipe reversed(Recipe recipe) {
  std::reverse(recipe.begin(), recipe.end());
  Boundary carried = Boundary::shared;
  for (Node& node : recipe) {
    std::swap(node.before, carried);
    if (!node.is_convolution()) node.inner = reversed(std::move(node.inner));
  }
  return recipe;
}

bool has_convolution(const Recipe& recipe) {
  return std::any_of(recipe.begin(), recipe.end(),
                     [](const Node& node) { return node.is_convolution() || has_convolution(node.inner); });
}

}  // namespace wingbeat::engine
