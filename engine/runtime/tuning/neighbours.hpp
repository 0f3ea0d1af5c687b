// Small changes to a mapping's options, whose effect the cost model is least sure of.
#pragma once

#include <vector>

#include "engine/plan/mapping.hpp"

namespace wingbeat::engine {

struct Neighbour {
  Mapping mapping;
  bool needs_compiling = true;  // Otherwise only a launch argument differs.
};

// The likeliest gains come first. The validator may refuse some.
std::vector<Neighbour> neighbours_of(const Mapping& mapping, bool has_twiddles);

}  // namespace wingbeat::engine
