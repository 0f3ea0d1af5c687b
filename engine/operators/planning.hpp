// Where a problem meets the layers that know none: its graph, its schedule and the search for its mapping.
#pragma once

#include <vector>

#include "engine/cost/cost.hpp"
#include "engine/problem/operator.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

// The problem as the planner takes it: normalised, with only a slowest-varying batch axis left as a launch argument.
// All below take this form.
Problem planning_form(const Problem& problem);

// The first batch axis gets the length of its class: a power of two, up to a size that fills any GPU.
Problem with_batch_class(Problem form);

Graph graph_of(const Problem& form, const Mapping& mapping);

inline Schedule lower(const Problem& form, const Mapping& mapping, const DeviceSpec& spec) {
  return lower(graph_of(form, mapping), mapping, spec);
}

// The calibration has seen only the hardware's own floats and prime fields.
Machine machine_for(const DeviceSpec& spec, const Problem& problem);

// The default mapping. It depends on the batch only through its class, and on the device only through its
// architecture's limits.
Mapping best_mapping(const Problem& form, const Machine& machine);

// The default first, and the rest by predicted time.
std::vector<Mapping> ranked_mappings(const Problem& form, const Machine& machine);

}  // namespace wingbeat::engine
