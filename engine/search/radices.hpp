// From a factoring's runs to the radices of its stages.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/mapping/mapping.hpp"

namespace wingbeat::engine {

// The fewest radices up to `cap`, as even as can be, the largest first. A prime over the cap is a radix of its own.
std::vector<int64_t> radices_of(int64_t n, int64_t cap);

// Replaces each run by its radices.
Formula with_radices(const Formula& factoring, int64_t cap);

// Puts a low stage, one that takes the fastest digit, in the middle of the last run. The pass's first and last stages
// can then have their lanes along that digit, so their accesses coalesce.
Formula with_low_radix(Formula factoring, int64_t radix);

// Splits a stage of this radix off the start or the end.
Formula with_end_radix(Formula factoring, int64_t radix, bool opens);

}  // namespace wingbeat::engine
