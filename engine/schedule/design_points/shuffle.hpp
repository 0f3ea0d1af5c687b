// Stages that hand over by warp shuffles. Their units' digits come first in the order of items, so they fill the
// registers and the lowest bits of the lane, and an exchange only permutes those bits.
//
// Example: in 4~2~2 each thread holds 4 of the 16 elements, and the second stage has a vector of 2.
#pragma once

#include <vector>

#include "engine/passes/stage_layout.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

struct ShuffledRun {
  std::vector<Dim> units;  // Empty if the stage has no shuffle on either side.
  int registers = 0;       // The elements that a thread holds for each item.
};

// The run that a stage is part of. Rejects one that shuffles cannot serve.
ShuffledRun shuffled_run(const Graph& graph, size_t stage);

Shuffle plan_shuffle(const ShuffledRun& run, const StageLayout& writer, const StageLayout& reader);

}  // namespace wingbeat::engine
