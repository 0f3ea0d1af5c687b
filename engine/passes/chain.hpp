// An access in terms of a stage's digits: the array's strides, pushed through the stage's definitions.
#pragma once

#include <span>
#include <vector>

#include "engine/graph/graph.hpp"

namespace wingbeat::engine {

// One view in a chain. It presents a line whose elements lie `stride` apart, and is indexed at `position`. If the next
// link is on the same axis, that link's own offset is added to the position.
struct Link {
  const View* view = nullptr;
  int64_t stride = 0;
  Sum position;
  bool is_across = false;  // The next link is on another axis, so its offset bypasses this view.
};

// How far one step along a dimension moves in memory. Behind a view this is only the typical distance.
struct Reach {
  Dim dim = kNoDim;
  double distance = 0;
  int64_t stride = 0;  // Exact, or 0 behind a view.
  Dim root = kNoDim;   // The array's dimension that it is part of.
};

struct Chain {
  Sum offset;
  std::vector<Link> links;     // From memory towards the registers.
  int64_t pair_gap = 0;        // If not zero, each complex element is two reals this far apart, and needs no view.
  std::vector<Reach> reaches;  // Every dimension that the access involves, the array's own first.

  // An empty Reach for a dimension that the access does not involve.
  Reach reach(Dim dim) const;

  // Sorts by distance in memory, the smallest first. The batch goes last.
  std::vector<Dim> by_distance(std::vector<Dim> dims) const;
};

// The chain points into `definitions`.
Chain resolve(const Sum& strides, std::span<const Definition> definitions);

// The digits by their distance in a prepared filter, nearest first, and last those along which it does not change.
std::vector<Dim> filter_order(const Graph& graph, const Transfer& filter, std::vector<Dim> digits);

}  // namespace wingbeat::engine
