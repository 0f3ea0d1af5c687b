// An intermediate has two bounds: the input's magnitude times the radices so far, and the unscaled results' magnitude,
// since it is an average of them. So dividing by those radices, or by the whole scale if that is less, avoids overflow.
#include "engine/schedule/lowering.hpp"

#include <algorithm>
#include <utility>

#include "engine/common/error.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"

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

template <class Visit>
void for_each_stage(Schedule& schedule, Visit visit) {
  for (LaunchPlan& launch : schedule.launches) {
    for (PassPlan& pass : launch.passes) {
      for (StagePlan& stage : pass.stages) visit(launch, stage);
    }
  }
}

// Calls `visit(launch, stage, bits)` for each stage that adds values up, with the bits grown by its end.
template <class Visit>
int for_each_growth(Schedule& schedule, Visit visit) {
  int bits = 0;
  for_each_stage(schedule, [&](LaunchPlan& launch, StagePlan& stage) {
    const int64_t terms = stage.load.has_product() ? stage.load.links.back().arguments[0]
                                                   : stage.layout.radix * std::max(stage.row_threads, 1);
    if (terms > 1) visit(launch, stage, bits += ceil_log2(terms));
  });
  return bits;
}

void scale_before_code(LaunchPlan& launch, StagePlan& stage) {
  for (Operation& operation : stage.operations) {
    if (operation.kind == Operation::Kind::between) operation.factor = add_factor(launch, {.is_between = true});
  }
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

// bf16 data can fill a float's whole range, and a convolution's spectrum is larger still. Shrinking the input makes
// room, and loses nothing because a float has 16 more mantissa bits for what becomes subnormal.
void shrink_on_load(Schedule& schedule) {
  schedule.headroom_bits = 12;
  StagePlan& first = schedule.launches.front().passes.front().stages.front();
  first.load.factor = add_factor(schedule.launches.front(), {for_each_growth(schedule, [](auto&&...) {})});
  if (first.set_aside) first.set_aside->from.factor = first.load.factor;
}

// Applies the whole scale before the first sum, or for free in a window's table. A product on the tensor cores needs
// the stored values themselves, so the scale follows that. Returns false if nothing is ever summed.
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

void add_scaling(Schedule& schedule, Growth growth) {
  const Ring& ring = schedule.ring;
  if (is_integer(ring.data)) return;
  for_each_stage(schedule, scale_before_code);
  // Rounding each stage promises particular bits, so there the scale must come last.
  if (ring.rounds_each_stage) growth = Growth::unknown;
  const bool is_wide_bf16 = ring.data == Scalar::bf16 && ring.compute == Scalar::f32;
  if (growth == Growth::sums && is_wide_bf16 && scale_at_first_sum(schedule)) return;
  if (growth != Growth::unknown && ring.compute == Scalar::f16) shrink_each_stage(schedule);
  if (growth == Growth::spectra && is_wide_bf16) shrink_on_load(schedule);
  StagePlan& last = schedule.launches.back().passes.back().stages.back();
  last.store.factor = add_factor(schedule.launches.back(), {0, true});
  if (last.put_back) last.put_back->to.factor = last.store.factor;
}

}  // namespace wingbeat::engine
