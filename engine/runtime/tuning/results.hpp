// What the tuner found, as it is kept in the cache's directory.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "cache/store.hpp"
#include "engine/runtime/tuning/tuning_file.hpp"

namespace wingbeat::engine {

// It is not named like an entry, so neither pruning nor clearing touches it.
inline constexpr const char* kTuningFileName = "tuning.json";

// Never null. It neither writes nor locks, and parses only when the file has changed. What is damaged, or from a newer
// version, is logged and left out.
std::shared_ptr<const std::vector<Tuning>> stored_tunings(const cache::Store& store);

// Replaces any result for the same problem, batch class and device. A file that cannot be fully read is first set aside
// under another name. Throws Fault::unavailable if the cache may not or cannot be written.
void keep_tuning(const cache::Store& store, const Tuning& tuning);

// Merges all results into a tuning file, and returns how many it then has. One that cannot be fully read is rejected.
size_t export_tunings(const cache::Store& store, const std::filesystem::path& file);

// Merges another tuning file in: of two results with one key, the later stays. Returns how many it added or replaced.
// An entry that is damaged, or whose mapping does not fit its problem, is logged and skipped.
size_t import_tunings(const cache::Store& store, const std::filesystem::path& file);

}  // namespace wingbeat::engine
