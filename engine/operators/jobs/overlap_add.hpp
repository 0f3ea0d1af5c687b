// overlap-add: the inverse real transforms of some frames, added up a hop apart. The shape is frames x length.
//
// Example: with 16x1024 and hop=256, four frames cover each sample. That makes 13 hops of 256 whose sums are complete.
#pragma once

#include <cstdint>

#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

struct OverlapAdd {
  int64_t hop = 0;
  bool is_weighted = false;  // By the window that is array argument 0, as in the inverse of a short-time transform.

  bool operator==(const OverlapAdd&) const = default;
};

inline bool takes_weights(const Problem& problem) { return problem.own.get<OverlapAdd>().is_weighted; }

}  // namespace wingbeat::engine
