// Where a problem meets the layers that know none: its graph, its schedule and the search for its mapping.
#pragma once

#include <memory>
#include <vector>

#include "engine/cost/cost.hpp"
#include "engine/operators/generic_form.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

// The problem as the planner takes it: normalised, and with a first batch axis that is the slowest in memory. All below
// take this form.
Problem planning_form(const Problem& problem);

// The first batch axis gets the length of its class: a power of two, up to a size that fills any GPU.
Problem with_batch_class(Problem form);

int64_t full_batch_class(Problem form);

// Whether it is a packed batch of long Fourier transforms with a large prime factor.
bool has_rough_length(const Problem& form);

// What the search is done for, and its result is noted under: the generic form with its batch's class. For one or two
// transforms of a rough length, the length is a typical one too.
GenericForm typical_form(const Problem& form);

// A mapping of the typical form, as one of the form.
Mapping fitted(Mapping typical, const Problem& form);

// The mapping's graph, for the generic form of `form`.
Graph graph_of(const Problem& form, const Mapping& mapping);

struct LoweredForm {
  std::shared_ptr<const GenericForm> generic;
  Graph graph;
  Schedule schedule;
};

// A batch axis of constant length cuts a tile's columns short, so some mappings fit only a form that keeps its sizes.
// Those get kernels of their own.
LoweredForm lowered_form(const Problem& form, const Mapping& mapping, const DeviceSpec& spec);

inline Schedule lower(const Problem& form, const Mapping& mapping, const DeviceSpec& spec) {
  return lowered_form(form, mapping, spec).schedule;
}

// The calibration has seen only the hardware's own floats and prime fields.
Machine machine_for(const DeviceSpec& spec, const Problem& problem);

// The default mapping. It depends on the problem only through its typical form, and on the device only through its
// architecture's limits.
Mapping best_mapping(const Problem& form, const Machine& machine);

// The default first, and the rest by predicted time.
std::vector<Mapping> ranked_mappings(const Problem& form, const Machine& machine);

}  // namespace wingbeat::engine
