// What the cost model gets wrong on one architecture, learnt from timings as a sum of small decision trees.
#pragma once

#include "engine/cost/traits.hpp"

namespace wingbeat::engine {

bool has_calibration(int architecture);

// The factor on the model's time for a launch with these traits; 1 on an architecture that has no calibration.
double correction(int architecture, const Traits& traits);

}  // namespace wingbeat::engine
