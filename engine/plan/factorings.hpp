// The ways worth trying to factor one axis: the algorithm, the lengths of its passes, and their radices.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/plan/flow.hpp"

namespace wingbeat::engine {

// A single line may crowd a block by this much more than a tile of several, since the alternative is a second pass.
constexpr int64_t longest_line(int64_t tile_elements) { return tile_elements * 6 / 5; }

struct FactoringLimits {
  int64_t tile_elements = 0;  // The most complex values that a block holds.
  int64_t unit_prime = 0;     // The largest prime whose unit fits a thread's registers.
  size_t breadth = 0;         // How many of each kind to keep.
};

// In the forward direction, with every cut a launch boundary. Each `radix` node stands for a whole run of radices,
// and may be far longer than a unit.
std::vector<Formula> axis_shapes(const Core& core, const FactoringLimits& limits);

// The same in a prime field, where a factor of `rough` goes as a convolution of `padded` points if that is not zero.
std::vector<Formula> field_shapes(int64_t length, int64_t rough, int64_t padded, const FactoringLimits& limits);

// Shapes whose first run is short enough to share the pass of the axis before.
std::vector<Formula> lopsided_shapes(int64_t length, const FactoringLimits& limits);

// Replaces each run by the fewest radices up to `cap` (or its largest prime), as even as can be, the largest first.
Formula with_radices(const Formula& shape, int64_t cap);

}  // namespace wingbeat::engine
