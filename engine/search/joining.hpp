// Which of a formula's cuts become hand-overs through L2, and the best options for the launches that result.
#pragma once

#include <cmath>
#include <vector>

#include "engine/cost/cost.hpp"
#include "engine/search/space.hpp"

namespace wingbeat::engine {

// The cost of a launch for which no options fit. It is finite so that the descent can fix one axis at a time.
inline constexpr double kMisfitSeconds = 1e12;

struct Scored {
  double seconds = HUGE_VAL;
  Mapping mapping;
};

// The formula is in the forward direction, with every cut a launch boundary. If `seen` is given, each way that was
// tried is added to it, with a few runners-up for its launches.
Scored best_joining(const SearchSpace& space, Formula forward, Arithmetic arithmetic, const Machine& machine,
                    std::vector<Scored>* seen);

}  // namespace wingbeat::engine
