// Checking and lowering the choices that the planner never makes. docs/mappings.md lists them.
#pragma once

#include <algorithm>
#include <vector>

#include "engine/passes/stage_layout.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

// The validator's rules for the whole mapping.
void check_design_points(const Graph& graph, const Mapping& mapping, const DeviceSpec& spec);

// Those for one launch.
void check_design_points(const Graph& graph, const LaunchOutline& launch, std::span<const PassOptions> passes,
                         const LaunchOptions& options);

// Stages that hand over by warp shuffles. Their units' digits come first in the order of items, so they fill the
// registers and the lowest bits of the lane, and an exchange only permutes those bits.
//
// Example: in 4~2~2 each thread holds 4 of the 16 elements, and the second stage has a vector of 2.
struct ShuffledRun {
  std::vector<Dim> units;  // Empty if the stage has no shuffle on either side.
  int registers = 0;       // The elements that a thread holds for each item.
};

// The run that a stage is part of. Rejects one that shuffles cannot serve.
ShuffledRun shuffled_run(const Graph& graph, size_t stage);

Shuffle plan_shuffle(const ShuffledRun& run, const StageLayout& writer, const StageLayout& reader);

// A stage pipeline: each team of warps owns some of a pass's stages, and hands tiles on through two buffers.

// The team that owns a stage, counted from the start of a pass of `stages`.
inline int team_of(size_t stage, size_t stages, int teams) { return static_cast<int>(stage * teams / stages); }

// Each exchange and each tile reuse a team's own buffer, so the team needs a barrier before every access to it.
inline void synchronise_teams(PassPlan& pass) {
  for (size_t s = 0; s < pass.stages.size(); ++s) {
    StagePlan& stage = pass.stages[s];
    const bool opens = s == 0 || pass.stages[s - 1].team != stage.team;
    const bool closes = s + 1 == pass.stages.size() || pass.stages[s + 1].team != stage.team;
    if (stage.load.buffer == Buffer::shared) {
      stage.before_load = {opens ? Sync::receive : Sync::gather};
      if (opens) stage.after_load = {Sync::release};
    }
    if (stage.store.buffer == Buffer::shared) {
      stage.before_store = {closes ? Sync::reserve : Sync::gather};
      if (closes) stage.after_store = {Sync::send};
    }
  }
}

// shared=swizzled: exchanges whose addresses are permuted, in place of padding.

// The swizzle moves pieces as large as the pass's widest access, so that all its accesses agree.
inline void swizzle(PassPlan& plan) {
  std::vector<Access*> exchanges;
  for_each_access(plan, [&](Access& access) {
    if (access.buffer == Buffer::shared) exchanges.push_back(&access);
  });
  int piece_bytes = 4;
  for (const Access* access : exchanges) piece_bytes = std::max(piece_bytes, access->bytes());
  for (Access* access : exchanges) access->swizzled_bytes = piece_bytes;
}

}  // namespace wingbeat::engine
