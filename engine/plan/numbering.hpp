// The caller's numbering of elements, in terms of a stage's digits, and how groups of neighbours fall into tiles.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/plan/tiling.hpp"

namespace wingbeat::engine {

// Stands in a sum for which of a pair of reals is meant.
inline constexpr Dim kPartDim = -2;

// Sums over the dimensions of the flow's first or last array.
struct CallersIndices {
  Sum row;
  std::vector<Sum> positions;

  // Row-major, in an array of this shape.
  Sum flat(std::span<const int64_t> shape) const;
};
CallersIndices callers_indices(const Problem& problem, const Flow& flow, Side side);

void add_scaled(Sum& sum, const Sum& more, int64_t weight);

// The sum in terms of the stage's digits, kPartDim, and the dimensions that the chain's views stand on.
Sum traced(Sum sum, const Chain& chain, std::span<const Definition> definitions);

// What the planner needs to know of the steps at a problem's ends.
struct EndsSummary {
  struct Port {
    bool is_complex = false;  // In memory.
    double instructions = 0;  // For each scalar of the transform.
    double table_words = 0;
    double item_instructions = 0;  // For each item of the stage.
  };

  Port load;
  Port store;
  int64_t group = 0;  // The elements in a whole one. 0 if there are none.
  int64_t length = 0;
  Sum position;  // Along the caller's last axis.
  int slot_bytes = 0;
};

// Fills in `flow.ends`, if the problem has any steps.
void describe_ends(const Problem& problem, Flow& flow);

// Null except for the first and last arrays of a problem with steps.
inline const EndsSummary::Port* port_at(const Flow& flow, size_t array) {
  if (!flow.ends) return nullptr;
  return array == 0 ? &flow.ends->load : array == flow.stages.size() ? &flow.ends->store : nullptr;
}

inline bool is_complex_in_memory(const Flow& flow, size_t array) {
  const EndsSummary::Port* const port = port_at(flow, array);
  return port != nullptr ? port->is_complex : flow.arrays[array].is_complex;
}

// An element's group is `ordinal` / `divisor`.
struct GroupNumbers {
  Sum ordinal;
  int64_t divisor = 1;
  int64_t count = 0;
};

inline bool stores_groups(const Flow& flow, const PassOutline& pass) {
  return flow.ends && flow.ends->group > 0 && pass.end_stage == flow.stages.size();
}

// Numbers the groups within a tile of the last pass, as a traced sum. Nothing if some group spans two tiles.
std::optional<GroupNumbers> groups_in_tile(const Flow& flow, const PassOutline& pass, const Tiling& tiling);

}  // namespace wingbeat::engine
