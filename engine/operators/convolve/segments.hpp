// The lengths that a convolution transforms. They follow from the problem alone, so a prepared filter serves every
// mapping and batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

// The results that the mode keeps along an axis, as a part of the full convolution's.
struct KeptPart {
  int64_t first = 0;
  int64_t count = 0;
};
KeptPart kept_part(const Problem& problem, size_t axis);

// The least length at which one segment, with zeros or a wrapped copy after the input, gives all the results.
int64_t whole_segment(const Problem& problem, size_t axis);

// Overlap-save where a segment that fits one thread block is mostly results; else one segment for each axis.
std::vector<int64_t> default_segments(const Problem& problem);

void validate_segments(const Problem& problem);

}  // namespace wingbeat::engine
