// The best columns and threads for passes that share a launch.
#pragma once

#include <vector>

#include "engine/cost/cost.hpp"

namespace wingbeat::engine {

struct LaunchChoice {
  double seconds = 0;
  std::vector<PassOptions> passes;
  LaunchOptions options;
};

// The quickest first, `count` at most. Empty if nothing fits.
std::vector<LaunchChoice> best_launches(const Graph& graph, const LaunchOutline& launch, const Machine& machine,
                                        size_t count);

// The most complex values that a block can hold.
int64_t largest_tile(Scalar compute, const DeviceSpec& spec);

// A tile of one line may exceed the usual limit by a fifth, since the alternative is a second pass.
constexpr int64_t longest_line(int64_t tile_elements) { return tile_elements * 6 / 5; }

}  // namespace wingbeat::engine
