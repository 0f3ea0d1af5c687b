// A stage pipeline: each team of warps owns some of a pass's stages, and hands tiles on through two buffers.
#pragma once

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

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

}  // namespace wingbeat::engine
