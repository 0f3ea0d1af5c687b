// Compiles on a few threads of low priority. They never call the driver: whoever wants a kernel loads it.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "engine/device/kernel_cache.hpp"

namespace wingbeat::engine {

struct BackgroundCompile {
  KernelSource source;
  Recipe recipe;       // It refers to `source`.
  cache::Store store;  // As the environment was when the plan was made.
  std::string binary;
  std::atomic<bool> is_done = false;  // Set after `binary`. A failure is logged, and leaves it unset.
};

// One that is dropped before its turn is skipped. Those under way are stopped at exit, and while the process forks.
void compile_in_background(const std::shared_ptr<BackgroundCompile>& compile);

}  // namespace wingbeat::engine
