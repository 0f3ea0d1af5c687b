// Manifests: one problem a line, as `PROBLEM [@ MAPPING] [# comment]`.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/problem/problem.hpp"
#include "engine/runtime/choice.hpp"

namespace wingbeat::engine {

struct ManifestLine {
  int number = 0;                   // From 1. Zero if it comes from no file.
  std::string problem;              // Not yet parsed. Its file names no longer depend on where the manifest is.
  std::string mapping;              // Empty unless the line gives one.
  std::optional<Problem> parsed{};  // For a problem from no file, whose text leaves out what is attached.
};

// Reads UTF-8, or UTF-16 with a byte order mark, with any line ends. Lines with nothing on them are left out.
std::vector<ManifestLine> read_manifest(const std::filesystem::path& path);

// The same for decoded text, whose file names are relative to `folder`.
std::vector<ManifestLine> parse_manifest(std::string_view text, const std::filesystem::path& folder);

// The line that stands for a plan in a manifest in any folder.
std::string manifest_text(const Problem& problem, std::string_view mapping);

// If WINGBEAT_RECORD names a manifest, adds the plan unless it is there. Faults are only logged.
void record_plan(const Problem& problem, std::string_view mapping);

// choose_plan, which also records the plan.
Plan recorded_plan(const std::shared_ptr<Device>& device, const Problem& problem, const Policy& policy);

}  // namespace wingbeat::engine
