// Choosing mappings by the cost model.
#pragma once

#include <functional>
#include <vector>

#include "engine/cost/cost.hpp"
#include "engine/search/space.hpp"

namespace wingbeat::engine {

// How many of the model's favourites a calibration puts in order.
inline constexpr size_t kShortlist = 36;

// Gives the space with about this many factorings of each kind.
using SpaceOfBreadth = std::function<SearchSpace(size_t breadth)>;

Mapping best_mapping(const SpaceOfBreadth& space, const Machine& machine);

// A wider search, with best_mapping first and the rest by predicted time.
std::vector<Mapping> ranked_mappings(const SpaceOfBreadth& space, const Machine& machine);

}  // namespace wingbeat::engine
