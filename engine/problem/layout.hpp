// The layouts and defaults that parsing, validation and printing share.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/common/collect.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

struct Dimension {
  int64_t extent = 1;
  int64_t stride = 0;
};

// One side as an array: the batch axes, then the transform's axes at their stored extents.
std::vector<Dimension> dimensions_of(const Problem& problem, Side side);

// The problem with the strides that it has when its text gives none. Its element count must be within the limit.
Problem with_packed_strides(Problem problem);

inline std::vector<int64_t> lengths_of(const std::vector<Axis>& axes) { return collect(axes, &Axis::length); }
std::vector<int64_t> strides_of(const std::vector<Axis>& axes, Side side);

// Whether some batch axis has a second entry, so that its distance matters.
bool is_batched(const Problem& problem);

int element_bytes(const Problem& problem, Side side);
Scalar default_compute(Scalar type);

}  // namespace wingbeat::engine
