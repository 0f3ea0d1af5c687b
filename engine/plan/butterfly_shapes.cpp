#include "engine/plan/butterfly_shapes.hpp"

#include <algorithm>

#include "engine/math/integers.hpp"
#include "engine/plan/butterflies.hpp"
#include "engine/plan/limits.hpp"
#include "engine/plan/ntt.hpp"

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

// The bits of each run, slowest first: `last` in the last, and the rest spread so that strided tiles have columns.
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

std::vector<Formula> butterfly_shapes(const Problem& problem, size_t axis, const FactoringLimits& limits,
                                      bool has_tensor_cores) {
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

  const bool starts_fastest =
      problem.round_each_stage || (problem.op == Operator::ntt && ntt_form(problem, axis).reverses_signal);
  std::vector<Formula> shapes;
  for (std::vector<int>& runs : splits) {
    if (starts_fastest) std::reverse(runs.begin(), runs.end());
    for (const std::optional<Node>& base : bases(problem, axis, has_tensor_cores)) {
      Formula& shape = shapes.emplace_back();
      if (base) shape.push_back(*base);
      for (size_t run = 0; run < runs.size(); ++run) {
        if (runs[run] == 0 && !shape.empty()) continue;
        shape.push_back({Kind::radix, int64_t{1} << runs[run], {}, run == 0 ? Boundary::shared : Boundary::memory});
      }
    }
  }
  return shapes;
}

Formula with_low_radix(Formula shape, int64_t radix) {
  const Node run = shape.back();
  if (radix == 1 || run.kind != Kind::radix || run.size < radix) return shape;
  const bool follows_base = shape.size() > 1 && run.before == Boundary::shared;
  const int64_t rest = run.size / radix;
  const int64_t opening = follows_base ? 1 : int64_t{1} << ceil_div(ceil_log2(rest), 2);
  shape.pop_back();
  const size_t first = shape.size();
  if (opening > 1) shape.push_back({Kind::radix, opening});
  shape.push_back({Kind::low_radix, radix});
  if (rest > opening) shape.push_back({Kind::radix, rest / opening});
  shape[first].before = run.before;
  return shape;
}

}  // namespace wingbeat::engine
