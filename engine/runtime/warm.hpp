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
  size_t jobs = 0;  // Zero suits the machine.
  bool shared = false;
  std::function<void(const char* stage, int64_t done, int64_t total)> progress;  // One call at a time.
};

// Compiles the lines and every tuned mapping. It does all that it can, and then throws one error that names each line
// that failed, as a line of `file_name`.
void warm_manifest(const std::vector<ManifestLine>& lines, std::string_view file_name, const WarmOptions& options);

// With an empty `mapping`, its default and its tuned mappings.
void warm_problem(const Problem& problem, const std::string& mapping, const WarmOptions& options);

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
