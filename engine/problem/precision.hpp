// The options that choose the arithmetic: compute=, accuracy=, widths= and instrument.
#pragma once

#include <string>

#include "engine/problem/options.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

void read_precision(const Options& options, Problem& problem);
void validate_precision(const Problem& problem);
std::string precision_text(const Problem& problem);

}  // namespace wingbeat::engine
