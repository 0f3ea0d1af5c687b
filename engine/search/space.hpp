// The formulas worth trying for one problem, and how each becomes a graph. This is all that the search knows of it.
#pragma once

#include <functional>
#include <vector>

#include "engine/graph/graph.hpp"

namespace wingbeat::engine {

// A factoring gives the algorithm of one axis and the lengths of its passes. It is a formula in the forward direction
// in which every cut is a launch boundary, and each `radix` node stands for a whole run of radices.
struct Factorings {
  std::vector<Formula> all;
  // How many come first. The rest are lopsided: their short first run shares the previous axis's pass.
  size_t balanced = 0;
};

struct SearchSpace {
  std::vector<Factorings> axes;         // In the order that they are transformed forwards.
  Scalar word = Scalar::f32;            // The widest that the stages may compute in.
  std::vector<Arithmetic> arithmetics;  // A prime field's, the likeliest first. Empty for other rings.

  bool runs_backwards = false;
  bool is_mirrored = false;        // Each formula is the first half of a round trip.
  bool has_low_stage = false;      // Stages can take the bits of an index in any order.
  bool has_final_radices = false;  // Each `radix` node is one stage already.
  bool may_copy_last = true;
  // The stage that runs last needs a large tile, unless it is a copy in a pass of its own.
  bool may_isolate_end = false;
  bool reverses_signal = false;  // Whether the signal, and the spectrum, are stored in bit-reversed order.
  bool reverses_bins = false;
  int64_t widest_access = 1;  // In elements.

  std::function<Graph(const Formula&, Arithmetic)> graph;
};

}  // namespace wingbeat::engine
