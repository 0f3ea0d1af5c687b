// The tables that hold a problem's own matrices, in the order that the kernels read them.
#pragma once

#include <vector>

#include "engine/plan/table.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

std::vector<double> matrix_entries(const Problem& problem, const Table& table);

}  // namespace wingbeat::engine
