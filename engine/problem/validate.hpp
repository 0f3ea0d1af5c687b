// The rules that a problem must keep.
#pragma once

#include "engine/common/input_limits.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

// Rank, lengths and batch counts, each alone, and the type.
void validate_shape(const Problem& problem);

// All that does not depend on strides. Once this passes, packed strides can be computed.
void validate_definition(const Problem& problem);

// Spans, overlap and in-place layouts.
void validate_layout(const Problem& problem);

// Parts of those, for operators to build on. The elements are the transform's lengths times these factors.
void check_element_count(const Problem& problem, std::vector<int64_t> factors);
void check_same_layout(const Problem& problem);
void check_real_rows(const Problem& problem);

}  // namespace wingbeat::engine
