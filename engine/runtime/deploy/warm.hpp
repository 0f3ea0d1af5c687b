// Filling the cache ahead of time, with or without a GPU.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "engine/common/device_spec.hpp"
#include "engine/runtime/deploy/manifest.hpp"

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

}  // namespace wingbeat::engine
