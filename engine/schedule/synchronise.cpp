#include "engine/schedule/lowering.hpp"

#include "engine/schedule/design_points.hpp"

namespace wingbeat::engine {
namespace {

// Without an exchange, a thread normally stores only what it has loaded itself. These stages load other threads'
// elements too, so a store to the same memory must wait until every thread has loaded.
bool may_overwrite(const StagePlan& stage, const LaunchPlan& launch, bool is_in_place) {
  if (!is_global(stage.store.buffer)) return false;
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
  if (launch.is_joined() && (!is_last || (has_fifo && !has_exchanged))) pass.closing = {Sync::barrier, Sync::report};

  // A tile that holds its scale groups clears their peaks, measures, and only then stores.
  StagePlan& last = pass.stages.back();
  if (!last.store.end || !last.store.end->peaks || !last.store.end->peaks->is_in_tile) return;
  pass.clears_peaks = last.measures = true;
  if (!has_exchanged) pass.opening = {Sync::barrier};
  last.after_measuring = {Sync::barrier};
}

// Whether any of its steps needs the threads that have no item.
bool needs_every_thread(const StagePlan& stage) {
  const auto spans_threads = [](const Operation& step) {
    return step.kind == Operation::Kind::tensor_dft || step.kind == Operation::Kind::cufftdx;
  };
  return stage.load.buffer == Buffer::warp || stage.store.buffer == Buffer::warp || stage.load.has_product() ||
         stage.prefetch == Prefetch::tile || stage.set_aside || stage.measures ||
         std::ranges::any_of(stage.operations, spans_threads);
}

// A branch would keep the compiler from reading these positions early, before the barrier.
bool reads_positions(const StagePlan& stage) {
  const auto is_permuted = [](const ViewLink& link) { return link.kind == View::Kind::permuted; };
  return std::ranges::any_of(stage.load.links, is_permuted) || std::ranges::any_of(stage.store.links, is_permuted);
}

void ensure_barrier(Syncs& syncs) {
  if (syncs.empty()) syncs = {Sync::barrier};
}

// A block that does several tiles reuses its shared memory, so each tile must first be done with it.
void separate_tiles(LaunchPlan& launch) {
  const auto stores_early = [](const PassPlan& pass) {
    return pass.clears_peaks || std::ranges::any_of(pass.stages, [](const StagePlan& stage) {
             return stage.set_aside || stage.row_threads > 0;
           });
  };
  const bool needs_closing = std::ranges::any_of(launch.passes, stores_early);
  for (PassPlan& pass : launch.passes) {
    const auto first =
        std::ranges::find(pass.stages, Buffer::shared, [](const StagePlan& s) { return s.store.buffer; });
    const bool follows_tile = launch.waves > 0 || &pass != launch.passes.data();
    if (needs_closing) ensure_barrier(pass.closing);
    if (first != pass.stages.end() && follows_tile) ensure_barrier(first->before_store);
  }
}

// The first stage that loads from shared memory, or null.
StagePlan* first_exchange(PassPlan& pass) {
  const auto found = std::ranges::find(pass.stages, Buffer::shared, [](const StagePlan& s) { return s.load.buffer; });
  return found == pass.stages.end() ? nullptr : &*found;
}

// An inbox is freed at the first barrier after its values have been stored somewhere else. A barrier straight after the
// loads is not enough: they can still be queued behind a fetch when a neighbour hears of it, and sends again.
void pass_through_inboxes(LaunchPlan& launch) {
  launch.passes[0].stages[0].after_load = {Sync::open_gates};
  // Whoever receives from this block may overwrite what it loads.
  if (first_exchange(launch.passes[0]) == nullptr) ensure_barrier(launch.passes[0].stages.back().before_store);
  for (size_t p = 1; p < launch.passes.size(); ++p) {
    PassPlan& pass = launch.passes[p];
    const bool is_last = p + 1 == launch.passes.size();
    launch.passes[p - 1].stages.back().before_store.push_back(Sync::claim_inboxes);
    pass.stages[0].before_load = {Sync::await_inbox};
    if (is_last && launch.waves == 0) continue;
    StagePlan* const next = first_exchange(pass);
    (next == nullptr ? pass.closing : next->before_load) = {Sync::barrier, Sync::free_inbox};
  }
}

// The cluster-wide barrier in `open_gates` empties L1, so a cluster's blocks preload only after it.
void add_preloading(LaunchPlan& launch) {
  PassPlan& first = launch.passes.front();
  (launch.is_clustered() ? first.stages[0].after_load : first.opening).push_back(Sync::preload);
  launch.passes.back().closing.push_back(Sync::await_copies);
}

}  // namespace

void synchronise(LaunchPlan& launch, bool is_in_place) {
  if (launch.options.teams > 1) return synchronise_teams(launch.passes[0]);
  for (size_t pass = 0; pass < launch.passes.size(); ++pass) synchronise_pass(launch, pass, is_in_place);
  if (launch.waves > 0 || launch.is_clustered()) separate_tiles(launch);
  if (launch.is_clustered()) pass_through_inboxes(launch);
  if (!launch.preloaded.empty()) add_preloading(launch);
  for (PassPlan& pass : launch.passes) {
    for (StagePlan& stage : pass.stages)
      stage.skips_idle_threads =
          stage.layout.items < launch.options.threads && !needs_every_thread(stage) && !reads_positions(stage);
  }
}

}  // namespace wingbeat::engine
