// The library trusts an ntt's input to be reduced. A file deserves no such trust.
#pragma once

#include <cstddef>

#include "tools/cli/arrangement.hpp"

namespace wingbeat::cli {

// Refuses the first value that is not under its row's modulus, by its index in the file. Gaps may hold anything.
void check_reduced(const Arrangement& arrangement, const std::byte* input_buffer);

// The same for packed filters, each of which must be under every modulus that it meets.
void check_filters_reduced(const Problem& problem, const Placement& placement, const std::byte* filters);

}  // namespace wingbeat::cli
