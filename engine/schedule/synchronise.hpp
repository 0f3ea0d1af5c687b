// Places a launch's barriers, waits and signals.
#pragma once

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

void synchronise(LaunchPlan& launch, bool is_in_place);

}  // namespace wingbeat::engine
