// Filling the cache ahead of time, with or without a GPU.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <system_error>
#include <vector>

#include "cache/settings.hpp"
#include "engine/common/device_spec.hpp"
#include "engine/common/error.hpp"
#include "engine/runtime/manifest.hpp"

namespace wingbeat::engine {

struct WarmTarget {
  DeviceSpec spec;
  bool is_emulator = false;
};

// Reads "sm_80,sm_90".
std::vector<WarmTarget> architecture_targets(std::string_view list);

struct WarmOptions {
  std::vector<WarmTarget> targets;
  int jobs = 0;  // Zero is one for each core.
  bool shared = false;
  std::function<void(const char* stage, int64_t done, int64_t total)> progress;  // One call at a time.
};

// Compiles all that it can, and then throws one error that names each line that failed, as a line of `file_name`.
void warm(const std::vector<ManifestLine>& lines, std::string_view file_name, const WarmOptions& options);

// A plan can do without the cache, but work on the cache itself cannot, so these refuse a mistake in the environment.
cache::Settings checked_cache_settings();
cache::Settings writable_cache_settings(std::string_view action);

// Calls `work`, and turns a fault of the file system into an Error.
template <class Work>
auto on_cache_directory(const Work& work) {
  try {
    return work();
  } catch (const std::system_error& error) {
    fail(Fault::unavailable, "{}: check WINGBEAT_CACHE_DIR, and who owns it", error.what());
  }
}

}  // namespace wingbeat::engine
