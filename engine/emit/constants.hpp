// The constants that stand in a kernel's source.
#pragma once

#include <string>

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

// The definitions that the launch's floating-point units and shared memory name. A prime field's are all in tables.
std::string constants_text(const Schedule& schedule, const LaunchPlan& launch);

}  // namespace wingbeat::engine
