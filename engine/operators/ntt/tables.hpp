// The contents of a number-theoretic transform's tables.
#pragma once

#include <cstddef>

#include "engine/problem/problem.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

// Fills each modulus's copy of the schedule's tables.
void write_field_tables(const Problem& problem, const Schedule& schedule, std::byte* to);

}  // namespace wingbeat::engine
