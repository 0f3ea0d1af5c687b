// Whole arrays and the ranks' parts of them, through the public API alone.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <vector>

#include "wingbeat/distributed.hpp"

namespace wingbeat::testing {

// Calls `visit(place in the whole packed array, place in the rank's)` for each real of a box that a plan told.
template <class Visit>
void for_each_real(const Problem& problem, const wingbeat::Layout& whole, wingbeat_box box, const Visit& visit) {
  std::vector<int64_t> shape = whole.shape;
  if (shape.size() == 2) {
    shape.push_back(1);
    box.upper[2] = 1;
  }
  const int64_t parts = whole.is_complex ? 2 : 1;
  for (int64_t b = 0, count = problem.transform_count(); b < count; ++b) {
    for (int64_t i = box.lower[0]; i < box.upper[0]; ++i) {
      for (int64_t j = box.lower[1]; j < box.upper[1]; ++j) {
        for (int64_t k = box.lower[2]; k < box.upper[2]; ++k) {
          const int64_t global = ((b * shape[0] + i) * shape[1] + j) * shape[2] + k;
          const int64_t local = b * box.distance + (i - box.lower[0]) * box.strides[0] +
                                (j - box.lower[1]) * box.strides[1] + (k - box.lower[2]) * box.strides[2];
          for (int64_t part = 0; part < parts; ++part) visit(global * parts + part, local * parts + part);
        }
      }
    }
  }
}

// Cuts boxes in two at random places, which may leave one empty, and deals them out in a random order.
inline std::vector<wingbeat_box> random_boxes(const std::vector<int64_t>& shape, int ranks, std::mt19937_64& random) {
  std::vector<wingbeat_box> boxes(1);
  std::copy(shape.begin(), shape.end(), boxes[0].upper);
  while (std::ssize(boxes) < ranks) {
    wingbeat_box& cut = boxes[random() % boxes.size()];
    wingbeat_box rest = cut;
    const size_t axis = random() % shape.size();
    const auto planes = static_cast<uint64_t>(cut.upper[axis] - cut.lower[axis]);
    cut.upper[axis] = rest.lower[axis] = cut.lower[axis] + static_cast<int64_t>(random() % (planes + 1));
    boxes.push_back(rest);
  }
  std::shuffle(boxes.begin(), boxes.end(), random);
  return boxes;
}

// The axes in a random order, with gaps.
inline wingbeat_box with_random_strides(wingbeat_box box, size_t rank, std::mt19937_64& random) {
  std::vector<size_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  box.distance = 1;
  for (const size_t axis : order) {
    box.strides[axis] = box.distance;
    box.distance *= box.upper[axis] - box.lower[axis] + static_cast<int64_t>(random() % 3);
  }
  return box;
}

}  // namespace wingbeat::testing
