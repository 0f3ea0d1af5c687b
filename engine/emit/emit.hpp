// A schedule as CUDA source: constants, and one named call to a codelet for each step.
#pragma once

#include <string>

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

std::string emit_kernel(const Schedule& schedule, const LaunchPlan& launch);

}  // namespace wingbeat::engine
