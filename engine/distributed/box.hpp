// Blocks of the whole array. It always has four axes: batch and three, or a unit axis, batch and two.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "codelets/distributed/tables.hpp"

namespace wingbeat::engine::distributed {

using wb::route::kAxes;
inline constexpr int kLastAxis = kAxes - 1;

using Point = std::array<int64_t, kAxes>;

struct Box {
  Point lower{};
  Point upper{};  // One past the end.

  int64_t extent(int axis) const { return upper[axis] - lower[axis]; }
  int64_t volume() const { return extent(0) * extent(1) * extent(2) * extent(3); }
  bool is_empty() const { return volume() == 0; }
  bool operator==(const Box&) const = default;
};

// A box for each rank.
using Layout = std::vector<Box>;

// All zeros if they do not meet.
Box intersection(const Box& a, const Box& b);

// The part of `box` from `lower` to `upper` along one axis.
Box slice(const Box& box, int axis, int64_t lower, int64_t upper);

// One of `parts` slices that differ by one plane at most, the larger first.
Box share(const Box& box, int axis, int64_t part, int64_t parts);

Point packed_strides(const Box& box);

// The elements from the first to the last, gaps included.
int64_t span_of(const Box& box, const Point& strides);

// The most planes that any box has along each axis.
Point largest_extents(const Layout& layout);

}  // namespace wingbeat::engine::distributed
