// Choosing mappings by the cost model. Problems are in planning form.
#pragma once

#include <vector>

#include "engine/plan/cost.hpp"

namespace wingbeat::engine {

// How many of the model's favourites a calibration puts in order.
inline constexpr size_t kShortlist = 36;

// The problem as the search sees it: its first batch axis has the length of its class.
Problem with_batch_class(Problem problem);

// The default mapping. It depends on the batch only through its class, a power of two up to a size that fills any
// GPU, and on the device only through its architecture's limits.
Mapping best_mapping(const Problem& problem, const Machine& machine);

// A wider search, the default first and the rest by predicted time.
std::vector<Mapping> ranked_mappings(const Problem& problem, const Machine& machine);

}  // namespace wingbeat::engine
