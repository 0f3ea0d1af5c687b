// The source of shuffles and stage pipelines, which only a mapping by hand asks for.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "engine/emit/types.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

// What fills the registers of stage `number` from those of the stage before it.
inline std::string shuffle_text(const Shuffle& shuffle, size_t number) {
  std::string text = "  shuffle<" + index_type(shuffle.renaming);
  for (const Shuffle::Trade& trade : shuffle.trades)
    text += fmt::format(", Trade<{}, {}>", trade.lane_bit, trade.register_bit);
  return text + fmt::format(">(block, stage{}, stage{});\n", number - 1, number);
}

inline std::string teams_type(const LaunchPlan& launch) {
  const std::string shape = fmt::format("Ring, {}, {}", launch.team_threads(), launch.options.tiles);
  return launch.options.handoff == HandOff::flag
             ? fmt::format("using Teams = FlagTeams<{}, {}>;\n", shape, launch.ticket_byte)
             : fmt::format("using Teams = BarrierTeams<{}>;\n", shape);
}

// A function for each team, around the text of its stages.
inline std::string teams_text(const PassPlan& pass, const std::vector<std::string>& stages) {
  std::vector<std::string> bodies(pass.stages.back().team + 1);
  for (size_t s = 0; s < stages.size(); ++s) bodies[pass.stages[s].team] += stages[s];
  std::string text;
  for (size_t team = 0; team < bodies.size(); ++team)
    text += fmt::format("WB_INLINE void team{}(const Teams::Block& block) {{\n{}}}\n\n", team, bodies[team]);
  return text;
}

inline std::string teams_body(const LaunchPlan& launch, const std::string& ring) {
  std::string text = "  Teams::start();\n";
  for (int team = 0; team < launch.options.teams; ++team) {
    text += fmt::format("  Teams::run<{0}>(arguments, {1}, [](const Teams::Block& block) {{ team{0}(block); }});\n",
                        team, ring);
  }
  return text;
}

}  // namespace wingbeat::engine
