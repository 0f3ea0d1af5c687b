#include "engine/mapping/mapping.hpp"

#include <algorithm>

#include "engine/common/error.hpp"

namespace wingbeat::engine {

int64_t length_of(const Node& factor) {
  switch (factor.kind) {
    case Node::Kind::axis:
    case Node::Kind::cufftdx:
    case Node::Kind::half:
    case Node::Kind::twin:
      return length_of(factor.inner);
    case Node::Kind::real:
      return 2 * length_of(factor.inner);
    case Node::Kind::copy:
    case Node::Kind::bitrev:
      return 1;
    default:
      return factor.size;
  }
}

int64_t length_of(const Formula& factors) {
  constexpr int64_t kFarTooLong = int64_t{1} << 40;
  int64_t length = 1;
  for (const Node& factor : factors) {
    if (__builtin_mul_overflow(length, length_of(factor), &length) || length > kFarTooLong) {
      reject("the factors {} multiply to more than any axis holds", to_text(factors));
    }
  }
  return length;
}

std::vector<Boundary> cuts_of(const Formula& formula) {
  std::vector<Boundary> cuts;
  for (const Node& node : formula) {
    if (&node != &formula.front() && is_cut(node.before)) cuts.push_back(node.before);
    const std::vector<Boundary> inner = cuts_of(node.inner);
    cuts.insert(cuts.end(), inner.begin(), inner.end());
    if (node.is_convolution()) cuts.insert(cuts.end(), inner.rbegin(), inner.rend());
    // Untangling pairs bins from opposite ends of the line, so after a cut line it needs a pass of its own.
    if (node.kind == Node::Kind::real && !inner.empty()) cuts.push_back(Boundary::memory);
  }
  return cuts;
}

std::vector<Formula> runs_of(const Formula& factors) {
  std::vector<Formula> runs;
  for (const Node& factor : factors) {
    if (runs.empty() || is_cut(factor.before)) runs.emplace_back();
    runs.back().push_back(factor);
  }
  return runs;
}

Formula reversed(Formula formula) {
  std::reverse(formula.begin(), formula.end());
  Boundary carried = Boundary::shared;
  for (Node& node : formula) {
    std::swap(node.before, carried);
    if (node.kind == Node::Kind::axis || node.kind == Node::Kind::mirror || node.is_real())
      node.inner = reversed(std::move(node.inner));
  }
  return formula;
}

bool has_convolution(const Formula& formula) {
  return std::any_of(formula.begin(), formula.end(),
                     [](const Node& node) { return node.is_convolution() || has_convolution(node.inner); });
}

}  // namespace wingbeat::engine
