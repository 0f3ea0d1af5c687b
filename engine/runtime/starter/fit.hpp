// Which starter kernel can run a schedule, and with how many threads.
#pragma once

#include <optional>
#include <vector>

#include "engine/runtime/starter/sources.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

struct StarterFit {
  const Starter* starter = nullptr;
  std::vector<int> threads;  // For each launch.
};

// Nothing where the plan must wait for its exact kernels.
std::optional<StarterFit> fit_starter(const Schedule& schedule);

// How many values each thread holds in a stage. Its scratch line follows them.
int held_values(const Layout& layout, int threads);

}  // namespace wingbeat::engine
