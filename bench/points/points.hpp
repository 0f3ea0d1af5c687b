// The design points that are timed.
#pragma once

#include "tests/cuntt/support/configuration.hpp"

namespace wingbeat::bench {

struct Point {
  std::string family;  // The operator and its type.
  std::string name;
  uint32_t log_n = 0;
  testing::Configuration configuration;
  double tolerance = 0;  // On the relative distance from the default plan's result.
};

// Each at three lengths, of which those over 2^log_elements are left out. A batch has that many elements.
std::vector<Point> design_points(uint32_t log_elements);

}  // namespace wingbeat::bench
