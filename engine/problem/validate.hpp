// The rules that a problem must keep.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/common/input_limits.hpp"
#include "engine/problem/layout.hpp"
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

// Whether two indices can name one address. That is NP-hard, so the search has a budget. It never answers wrongly.
enum class Overlap { none, found, undecided };

Overlap self_overlap(const std::vector<Dimension>& array);

// `rows` places the rows, and each row has two layouts that start at its address. Does one row in the first layout meet
// another row in the second?
Overlap overlap_between_rows(const std::vector<Dimension>& rows, const std::vector<Dimension>& first_layout,
                             const std::vector<Dimension>& second_layout);

}  // namespace wingbeat::engine
