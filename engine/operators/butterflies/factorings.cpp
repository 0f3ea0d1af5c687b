#include "engine/operators/butterflies/factorings.hpp"

#include <algorithm>

#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/butterflies/definition.hpp"
#include "engine/operators/butterflies/stages.hpp"

namespace wingbeat::engine {
namespace {

using Kind = Node::Kind;

constexpr int64_t kLeastColumns = 16;
constexpr int64_t kLargestRegisterBase = 44;

std::vector<std::optional<Node>> bases(const Problem& problem, size_t axis, bool has_tensor_cores) {
  const int64_t order = base_order(problem, axis);
  if (order == 1) return {std::nullopt};
  const bool fits_registers =
      order % 4 == 0 && order * words_per_element(problem.compute, false) <= kLargestRegisterBase;
  std::vector<std::optional<Node>> nodes{Node{fits_registers ? Kind::base : Kind::dense, order}};
  if (has_tensor_cores && order % 4 == 0 && suits_tensor_cores(problem, axis))
    nodes.emplace_back(Node{Kind::tensor, order});
  return nodes;
}

// The bits of each run, slowest first. The last run gets `last`. The others share the rest evenly, `most_strided` each
// at most, so that their tiles have room for columns.
std::vector<int> spread(int bits, int last, int base_bits, int most_strided) {
  const int ahead = bits - last + base_bits;
  const auto count = static_cast<int>(ceil_div(ahead, most_strided));
  std::vector<int> runs;
  int left = bits - last;
  for (int run = 0; run < count; ++run) {
    const auto even = static_cast<int>(ceil_div(left + (run == 0 ? base_bits : 0), count - run));
    runs.push_back(std::clamp(even - (run == 0 ? base_bits : 0), 0, left));
    left -= runs.back();
  }
  runs.push_back(last);
  return runs;
}

}  // namespace

std::vector<Formula> butterfly_factorings(const Problem& problem, size_t axis, const FactoringLimits& limits,
                                          bool starts_fastest) {
  const int64_t order = base_order(problem, axis);
  const int64_t length = transform_length(problem, axis);
  const int bits = ceil_log2(length / order);
  const int tile_bits = ceil_log2(limits.tile_elements + 1) - 1;
  const int most_strided = std::max(tile_bits - ceil_log2(kLeastColumns), 3);

  std::vector<std::vector<int>> splits;
  if (length <= limits.tile_elements || bits == 0) splits.push_back({bits});
  // The last run is contiguous on the last axis, where it can be as long as a tile.
  const int longest = std::min(bits - (order > 1 ? 0 : 1), axis + 1 == problem.axes.size() ? tile_bits : most_strided);
  const int shortest = std::max(1, std::min(longest - 3, (bits + 1) / 2));
  for (int last = longest; last >= shortest && length * kLeastColumns > limits.tile_elements; --last) {
    splits.push_back(spread(bits, last, ceil_log2(order), most_strided));
  }

  std::vector<Formula> factorings;
  for (std::vector<int>& runs : splits) {
    if (starts_fastest) std::reverse(runs.begin(), runs.end());
    for (const std::optional<Node>& base : bases(problem, axis, limits.has_tensor_cores)) {
      Formula& factoring = factorings.emplace_back();
      if (base) factoring.push_back(*base);
      for (size_t run = 0; run < runs.size(); ++run) {
        if (runs[run] == 0 && !factoring.empty()) continue;
        factoring.push_back({Kind::radix, int64_t{1} << runs[run], {}, run == 0 ? Boundary::shared : Boundary::memory});
      }
    }
  }
  return factorings;
}

}  // namespace wingbeat::engine
