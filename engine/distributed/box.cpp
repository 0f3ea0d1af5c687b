#include "engine/distributed/box.hpp"

#include <algorithm>

namespace wingbeat::engine::distributed {

Box intersection(const Box& a, const Box& b) {
  Box both;
  for (int axis = 0; axis < kAxes; ++axis) {
    both.lower[axis] = std::max(a.lower[axis], b.lower[axis]);
    both.upper[axis] = std::min(a.upper[axis], b.upper[axis]);
    if (both.extent(axis) <= 0) return {};
  }
  return both;
}

Box slice(const Box& box, int axis, int64_t lower, int64_t upper) {
  Box planes = box;
  planes.lower[axis] = lower;
  planes.upper[axis] = upper;
  return intersection(box, planes);
}

Box share(const Box& box, int axis, int64_t part, int64_t parts) {
  const auto start = [&](int64_t number) {
    return box.lower[axis] + number * (box.extent(axis) / parts) + std::min(number, box.extent(axis) % parts);
  };
  return slice(box, axis, start(part), start(part + 1));
}

Point packed_strides(const Box& box) {
  Point strides{};
  int64_t stride = 1;
  for (int axis = kLastAxis; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= box.extent(axis);
  }
  return strides;
}

int64_t span_of(const Box& box, const Point& strides) {
  if (box.is_empty()) return 0;
  int64_t span = 1;
  for (int axis = 0; axis < kAxes; ++axis) span += (box.extent(axis) - 1) * strides[axis];
  return span;
}

Point largest_extents(const Layout& layout) {
  Point largest{};
  for (const Box& box : layout) {
    for (int axis = 0; axis < kAxes; ++axis) largest[axis] = std::max(largest[axis], box.extent(axis));
  }
  return largest;
}

}  // namespace wingbeat::engine::distributed
