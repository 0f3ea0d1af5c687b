#include "engine/operators/ntt/stages.hpp"

#include <algorithm>
#include <set>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/butterflies/stages.hpp"
#include "engine/operators/ntt/definition.hpp"

namespace wingbeat::engine {

void check_ntt_factors(const Line& line) {
  for (const Node& factor : line.factors) {
    if (factor.kind == Node::Kind::rader) reject("ntt takes bluestein, not rader");
    if (factor.kind != Node::Kind::bluestein) continue;
    const int64_t padded = length_of(factor.inner);
    if (factor.size % 2 == 0 || factor.size == 1 || padded == 0 || !has_common_order(line.problem, padded)) {
      reject("in a prime field, bluestein needs an odd length over 1, and radices whose product divides p - 1");
    }
  }
}

std::vector<Formula> ntt_factorings(const Problem& problem, size_t axis, const FactoringLimits& limits, bool stays_put,
                                    bool starts_fastest) {
  const int64_t length = transform_length(problem, axis);
  std::vector<Formula> factorings;
  // Only a digit that stays in place lets a contiguous run be as long as a tile.
  if (stays_put) factorings = butterfly_factorings(problem, axis, limits, starts_fastest);
  // A prime radix's work grows as its square, so Bluestein's algorithm may be quicker even where a unit would fit. Its
  // tables are as long as its convolution, so it is tried only for short ones.
  constexpr int64_t kLongestOptional = 1 << 13;
  const int64_t needed = rough_part(length, largest_ntt_radix(problem.type));
  const int64_t optional = rough_part(length, problem.type == Scalar::u256 ? 7 : 19);
  for (const int64_t rough : std::set{needed, optional <= kLongestOptional ? optional : needed}) {
    const int64_t padded = rough > 1 ? bluestein_length(problem, rough) : 0;
    if (rough > needed && (padded == 0 || padded > 4 * kLongestOptional)) continue;
    for (Formula& factoring : field_factorings(length, rough, padded, limits))
      factorings.push_back(std::move(factoring));
  }
  return factorings;
}

Natural table_root(const Problem& problem, const PrimeField& prime, const Natural& axis_root, const Table& table,
                   int sign) {
  if (table.length == 1) return 1;
  const bool is_own = table.root_order > 0;
  const int64_t whole = is_own ? table.root_order : transform_length(problem, table.axis);
  const int64_t step = whole / table.length;
  return prime.power(is_own ? prime.default_root(whole) : axis_root, sign < 0 ? step : whole - step);
}

int root_shift(const Problem& problem, const Table& unit_roots) {
  const PrimeField prime(kGoldilocks);
  const Natural root =
      table_root(problem, prime, axis_roots(problem, 0, unit_roots.axis).root, unit_roots, unit_roots.sign);
  int shift = 0;
  for (Natural power = 1; power != root; power = prime.add(power, power)) ++shift;
  return shift;
}

void fold_in_scale(Graph& graph) {
  for (Stage& stage : graph.stages) {
    for (Step& step : stage.steps) {
      if (step.kind != Step::Kind::twiddle && step.table.kind != Table::Kind::bins_by_positions) continue;
      step.table.is_scaled = true;
      return;
    }
  }
  Stage& stage = *std::ranges::find_if(graph.stages, [](const Stage& s) { return s.unit != kNoDim; });
  stage.steps.insert(stage.steps.begin(), {.kind = Step::Kind::twiddle, .table{.length = 1, .is_scaled = true}});
}

}  // namespace wingbeat::engine
