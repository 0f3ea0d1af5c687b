// The library trusts an ntt's input to be reduced. A file deserves no such trust.
#pragma once

#include <cstddef>

#include "tools/cli/arrangement.hpp"

namespace wingbeat::cli {

// Refuses the first value that is not under its row's modulus, by its index in the file. Gaps may hold anything.
void check_reduced(const Arrangement& arrangement, const std::byte* input_buffer);

}  // namespace wingbeat::cli
