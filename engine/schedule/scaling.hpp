// Where a schedule applies the problem's scale, so that a representable result never overflows on the way.
#pragma once

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

void add_scaling(Schedule& schedule, Growth growth);

}  // namespace wingbeat::engine
