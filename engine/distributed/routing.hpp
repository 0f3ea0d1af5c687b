// Fills in the tables of codelets/distributed/tables.hpp.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/distributed/holding.hpp"
#include "engine/distributed/itinerary.hpp"

namespace wingbeat::engine::distributed {

// A Job for each chunk, then the lists and cells that they share. A stage that lacks one of the exchanges uses `array`
// on that side.
std::vector<std::byte> routing_tables(const Stage& stage, int rank, const Exchange* before, const Exchange* after,
                                      const Holding& array);

}  // namespace wingbeat::engine::distributed
