// An access in terms of a stage's digits: the array's strides, pushed through the stage's definitions.
#pragma once

#include <span>
#include <vector>

#include "engine/plan/flow.hpp"

namespace wingbeat::engine {

// Element `position` (plus the next link's share) of a view over a line whose elements lie `stride` apart.
struct Link {
  const View* view = nullptr;
  int64_t stride = 0;
  Sum position;
  bool is_across = false;  // The next link is on another axis, and its share goes straight to memory.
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
  int64_t pair_gap = 0;        // Set when reals this far apart are moved as complex elements, in place of a view.
  std::vector<Reach> reaches;  // Every dimension on the way, the array's own first.

  // All zeros for a dimension that is not on the way.
  Reach reach(Dim dim) const;

  // Nearest first, and the batch last.
  std::vector<Dim> by_distance(std::vector<Dim> dims) const;
};

// The chain points into `definitions`.
Chain resolve(const Sum& strides, std::span<const Definition> definitions);

}  // namespace wingbeat::engine
