// Whether two indices of a strided array can name one address: a linear equation in bounded integers.
//
// Extents 2 and 3 with strides 3 and 2 give the addresses {0, 2, 4} and {3, 5, 7}. They interleave, and do not
// overlap, because 3a + 2b = 0 has no solution but zero with |a| <= 1 and |b| <= 2.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/problem/layout.hpp"

namespace wingbeat::engine {

// The question is NP-hard, so the search has a budget. It never answers wrongly.
enum class Overlap { none, found, undecided };

Overlap self_overlap(const std::vector<Dimension>& array);

// `rows` places the rows, and each row has two layouts that start at its address. Does one row in the first layout meet
// another row in the second?
Overlap overlap_between_rows(const std::vector<Dimension>& rows, const std::vector<Dimension>& first_layout,
                             const std::vector<Dimension>& second_layout);

}  // namespace wingbeat::engine
