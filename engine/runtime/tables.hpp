// The contents of a schedule's tables: computed wider than the ring, and rounded once.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/plan/schedule.hpp"

namespace wingbeat::engine {

std::vector<std::byte> compute_tables(const Schedule& schedule);

}  // namespace wingbeat::engine
