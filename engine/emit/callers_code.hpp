// The caller's code, wrapped for a kernel. It is the only text of theirs that any kernel holds.
#pragma once

#include <string>
#include <string_view>

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

// The caller's code that this launch runs. `before` is the source that precedes it, for line numbers.
std::string callers_code(const Schedule& schedule, const LaunchPlan& launch, std::string_view before);

}  // namespace wingbeat::engine
