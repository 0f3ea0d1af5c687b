// What this machine offers, for `wingbeat doctor`.
#pragma once

#include <string>
#include <vector>

namespace wingbeat::engine {

struct Finding {
  std::string topic;  // "driver", "NVRTC", "GPU" (one for each), "cache" or "emulator".
  bool ok = false;
  std::string found;
  std::string advice;  // What to do about it. Empty when `ok`.
};

// Whatever is missing or broken becomes a finding, never an exception.
std::vector<Finding> diagnose();

}  // namespace wingbeat::engine
