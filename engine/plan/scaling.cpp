// A partial Fourier or Hadamard transform is an average of final results, so once the whole scale is applied it cannot
// exceed them; until then it is bounded by the input times the radices so far. Shrinking by the lesser of the two
// never overflows.
#include "engine/plan/scaling.hpp"

#include <algorithm>
#include <utility>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/plan/limits.hpp"

namespace wingbeat::engine {
namespace {

int add_factor(LaunchPlan& launch, Factor factor) {
  if (launch.factors.size() == kMaxFactors) reject("compute=f16 allows {} stages in a launch at most", kMaxFactors - 1);
  launch.factors.push_back(factor);
  return static_cast<int>(launch.factors.size()) - 1;
}

void rescale_first(StagePlan& stage, int factor) {
  stage.operations.insert(stage.operations.begin(), {.kind = Operation::Kind::rescale, .factor = factor});
}

// Calls `visit(launch, stage, bits)` for each stage that adds values up, with the bits grown by its end.
template <class Visit>
int for_each_growth(Schedule& schedule, Visit visit) {
  int bits = 0;
  for (LaunchPlan& launch : schedule.launches) {
    for (PassPlan& pass : launch.passes) {
      for (StagePlan& stage : pass.stages) {
        const int64_t terms = stage.load.has_product() ? stage.load.links.back().arguments[0]
                                                       : stage.layout.radix * std::max(stage.row_threads, 1);
        if (terms > 1) visit(launch, stage, bits += ceil_log2(terms));
      }
    }
  }
  return bits;
}

void shrink_each_stage(Schedule& schedule) {
  schedule.headroom_bits = 2;
  for_each_growth(schedule, [](LaunchPlan& launch, StagePlan& stage, int bits) {
    const int factor = add_factor(launch, {bits});
    if (stage.load.has_product()) {
      stage.load.factor = factor;
    } else {
      rescale_first(stage, factor);
    }
  });
}

// bf16 has float's range, but float has 16 more bits below it to make room for a convolution's spectrum.
void shrink_on_load(Schedule& schedule) {
  schedule.headroom_bits = 12;
  StagePlan& first = schedule.launches.front().passes.front().stages.front();
  first.load.factor = add_factor(schedule.launches.front(), {for_each_growth(schedule, [](auto&&...) {})});
  if (first.after_load) first.after_load->from.factor = first.load.factor;
}

// With no spectrum to make room for, the whole scale can come early. It follows a product, which needs stored values.
// A window's table carries it for nothing. Returns false if nothing is ever summed.
bool scale_at_first_sum(Schedule& schedule) {
  for (PlacedTable& placed : schedule.tables) {
    if (placed.table.kind == Table::Kind::window) return placed.table.is_scaled = true;
  }
  bool is_scaled = false;
  for_each_growth(schedule, [&](LaunchPlan& launch, StagePlan& stage, int /*bits*/) {
    if (!std::exchange(is_scaled, true)) rescale_first(stage, add_factor(launch, {0, true}));
  });
  return is_scaled;
}

}  // namespace

void add_scaling(Schedule& schedule) {
  const Problem& problem = schedule.problem;
  if (is_integer(problem.type)) return;
  // Rounding each stage promises particular bits, so there the scale must come last.
  const bool is_fourier = !is_butterfly(problem.op) && !problem.round_each_stage;
  const bool is_hadamard = problem.op == Operator::hadamard && !problem.round_each_stage;
  const bool is_wide_bf16 = problem.type == Scalar::bf16 && schedule.compute == Scalar::f32;
  if (is_hadamard && is_wide_bf16 && scale_at_first_sum(schedule)) return;
  if ((is_fourier || is_hadamard) && schedule.compute == Scalar::f16) shrink_each_stage(schedule);
  if (is_fourier && is_wide_bf16) shrink_on_load(schedule);
  StagePlan& last = schedule.launches.back().passes.back().stages.back();
  last.store.factor = add_factor(schedule.launches.back(), {0, true});
  if (last.after_store) last.after_store->to.factor = last.store.factor;
}

}  // namespace wingbeat::engine
