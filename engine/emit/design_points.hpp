// The source of shuffles and stage pipelines, which only a mapping by hand asks for.
#pragma once

#include <string>
#include <vector>

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

// What fills the registers of stage `number` from those of the stage before it.
std::string shuffle_text(const Shuffle& shuffle, size_t number);

std::string teams_type(const LaunchPlan& launch);
// A function for each team, around the text of its stages.
std::string teams_text(const PassPlan& pass, const std::vector<std::string>& stages);
std::string teams_body(const LaunchPlan& launch, const std::string& ring);

}  // namespace wingbeat::engine
