// The options that ride on the first load and the last store.
#pragma once

#include <string>

#include "engine/problem/options.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

struct Ends {
  bool operator==(const Ends&) const = default;
};

void read_fusion(const Options& options, Problem& problem);
void validate_fusion(const Problem& problem);
std::string fusion_text(const Problem& problem);

}  // namespace wingbeat::engine
