// The contents of a number-theoretic transform's tables.
#pragma once

#include <cstddef>

#include "engine/plan/schedule.hpp"

namespace wingbeat::engine {

// Fills one modulus's copy of all the schedule's tables.
void write_field_tables(const Schedule& schedule, size_t modulus, std::byte* to);

}  // namespace wingbeat::engine
