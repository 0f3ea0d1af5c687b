#include "engine/schedule/lowering.hpp"

#include "engine/schedule/design_points.hpp"

namespace wingbeat::engine {
namespace {

// Without an exchange, a thread normally stores only what it has loaded itself. These stages load other threads'
// elements too, so a store to the same memory must wait until every thread has loaded.
bool may_overwrite(const StagePlan& stage, const LaunchPlan& launch, bool is_in_place) {
  if (stage.store.buffer == Buffer::shared || stage.store.buffer == Buffer::warp) return false;
  const bool may_be_same_memory = is_in_place || launch.source == launch.target || launch.is_joined();
  return stage.load.has_product() || (stage.load.buffer == Buffer::warp && may_be_same_memory);
}

// A FIFO's slot is claimed as late as possible and freed as early as possible, each at a barrier that is there anyway.
void synchronise_pass(LaunchPlan& launch, size_t number, bool is_in_place) {
  PassPlan& pass = launch.passes[number];
  const bool has_fifo = launch.slot_bytes > 0;
  const bool is_last = number + 1 == launch.passes.size();
  bool has_exchanged = false;
  for (StagePlan& stage : pass.stages) {
    const bool loads_shared = stage.load.buffer == Buffer::shared;
    const bool claims_slot = has_fifo && number == 0 && &stage == &pass.stages.back();
    const Syncs wait = claims_slot ? Syncs{Sync::claim_slot, Sync::barrier} : Syncs{Sync::barrier};
    if (loads_shared) stage.before_load = wait;
    if (has_fifo && is_last && loads_shared && !has_exchanged) stage.before_load.push_back(Sync::report);
    has_exchanged |= loads_shared;
    // Each exchange reuses the memory of the one before it.
    if (has_exchanged && stage.store.buffer == Buffer::shared) stage.before_store = {Sync::barrier};
    if ((claims_slot && !loads_shared) || (!has_exchanged && may_overwrite(stage, launch, is_in_place)))
      stage.before_store = wait;
  }
  if (!is_last || (has_fifo && !has_exchanged)) pass.closing = {Sync::barrier, Sync::report};

  // A tile that holds its scale groups clears their peaks, measures, and only then stores.
  StagePlan& last = pass.stages.back();
  if (!last.store.end || !last.store.end->peaks || !last.store.end->peaks->is_in_tile) return;
  pass.clears_peaks = last.measures = true;
  if (!has_exchanged) pass.opening = {Sync::barrier};
  last.after_measuring = {Sync::barrier};
}

}  // namespace

void synchronise(LaunchPlan& launch, bool is_in_place) {
  if (launch.options.teams > 1) return synchronise_teams(launch.passes[0]);
  for (size_t pass = 0; pass < launch.passes.size(); ++pass) synchronise_pass(launch, pass, is_in_place);
}

}  // namespace wingbeat::engine
