#pragma once

#include <string>

#include "engine/math/hadamard.hpp"

namespace wingbeat::engine {

// A caller's base, from a .npy file of any numeric dtype. Anything but a Hadamard matrix is rejected.
SignMatrix read_base_file(const std::string& path);

}  // namespace wingbeat::engine
