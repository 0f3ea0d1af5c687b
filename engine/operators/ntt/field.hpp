// Which arithmetic a number-theoretic transform computes in. Each value names a type in codelets/fields.
#pragma once

#include <vector>

#include "engine/graph/ring.hpp"
#include "engine/operators/ntt/definition.hpp"

namespace wingbeat::engine {

// Rejects an arithmetic that is not exact for the problem's moduli. Unspecified is the first that suits them.
Field field_for(const Problem& problem, Arithmetic arithmetic);

// Those that are exact for the moduli in their narrowest word, the one with the fewest integer instructions first.
std::vector<Arithmetic> suitable_arithmetics(const Problem& problem);

}  // namespace wingbeat::engine
