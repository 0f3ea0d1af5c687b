// The tables that hold a problem's own matrices, in the order that the kernels read them.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/math/hadamard.hpp"
#include "engine/problem/operator.hpp"

namespace wingbeat::engine {

void write_matrix_tables(const Problem& problem, const Schedule& schedule, std::byte* to);

// For a base of up to 64 rows in registers: a bit for each negative entry.
std::vector<uint64_t> sign_rows(const SignMatrix& base);

}  // namespace wingbeat::engine
