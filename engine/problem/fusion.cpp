#include "engine/problem/fusion.hpp"

#include "engine/common/error.hpp"

namespace wingbeat::engine {

bool Fusion::operator==(const Fusion& other) const {
  return ends && other.ends ? *ends == *other.ends : ends == other.ends;
}

void read_fusion(const Options& options, Problem& /*problem*/) {
  for (const std::string_view name :
       {"window", "load", "store", "itype", "otype", "magnitude", "power", "quantize", "group"}) {
    if (options.contains(name)) reject("option '{}' is not implemented in this version: leave it out", name);
  }
}

void validate_fusion(const Problem& /*problem*/) {}

std::string fusion_text(const Problem& /*problem*/) { return {}; }

}  // namespace wingbeat::engine
