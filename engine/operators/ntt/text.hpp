// An ntt's own options, to and from text.
#pragma once

#include "engine/operators/ntt/definition.hpp"

namespace wingbeat::engine {

void read_ntt_options(const Options& options, NttOptions& ntt);
std::string ntt_text(const NttOptions& ntt);

}  // namespace wingbeat::engine
