// Writes a schedule out as the data that a starter kernel runs. It is to those kernels what engine/emit is to exact
// ones.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/runtime/starter/fit.hpp"

namespace wingbeat::engine {

// Appends the program to the plan's tables, and returns where each launch's description starts in them.
std::vector<int64_t> append_program(const Schedule& schedule, const StarterFit& fit, std::vector<std::byte>& tables);

}  // namespace wingbeat::engine
