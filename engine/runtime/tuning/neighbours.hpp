// Small changes to a mapping's options, whose effect the cost model is least sure of.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/common/device_spec.hpp"
#include "engine/mapping/mapping.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

struct Neighbour {
  Mapping mapping;
  bool needs_compiling = true;  // Otherwise only a launch argument differs.
};

// The likeliest gains come first. Some are not valid, and some change nothing.
std::vector<Neighbour> neighbours_of(const Mapping& mapping);

// Admits a mapping that passes the validator, and differs from those before it in its kernels or their arguments.
class Novelty {
 public:
  Novelty(Problem form, const DeviceSpec& spec) : form_(std::move(form)), spec_(spec) {}

  bool admits(const Mapping& mapping);

 private:
  Problem form_;
  DeviceSpec spec_;
  std::set<std::string> offered_;
  std::set<std::string> effects_;
};

}  // namespace wingbeat::engine
