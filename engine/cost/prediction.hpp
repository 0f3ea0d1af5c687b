// The cost model's figure for a given mapping.
#pragma once

#include <deque>
#include <vector>

#include "engine/cost/traits.hpp"

namespace wingbeat::engine {

// Counts the mapping's work once, so that it can be priced under many weights.
class Prediction {
 public:
  // `lower` must accept the two.
  Prediction(Graph graph, const Mapping& mapping);
  Prediction(const Prediction&) = delete;
  Prediction& operator=(const Prediction&) = delete;

  // With the architecture's calibration, if it has one. The schedule is the mapping, lowered.
  double seconds(const Machine& machine, const Schedule& schedule) const;
  double modelled_seconds(const Machine& machine) const;
  // One for each launch, before any calibration.
  std::vector<Traits> traits(const Machine& machine, const Schedule& schedule) const;

 private:
  struct Launch {
    LaunchOptions options;
    std::vector<PassChoice> passes;
  };

  Graph graph_;
  Outline outline_;
  std::deque<PassWorkload> workloads_;
  std::deque<TiledPass> tiled_;
  std::vector<Launch> launches_;
};

}  // namespace wingbeat::engine
