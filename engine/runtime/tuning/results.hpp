// What the tuner found, as it is kept in the cache's directory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "cache/store.hpp"
#include "engine/runtime/tuning/notes.hpp"

namespace wingbeat::engine {

struct Tuning {
  ProblemKey key;
  std::string device;  // Its name.
  int architecture = 0;
  std::string example;  // The problem that was tuned, as text that parses.
  std::string mapping;
  int64_t batch = 1;  // The length of the first batch axis that was timed.
  double seconds = 0;
  double default_seconds = 0;
  int64_t candidates = 0;
  double budget_seconds = 0;
  int64_t measured_at = 0;  // Seconds since 1970.

  bool is_for_gpu() const { return device != "emulator"; }
  bool operator==(const Tuning&) const = default;
};

// A file keeps one result for each.
inline auto place_of(const Tuning& tuning) {
  return std::tie(tuning.key.problem, tuning.key.batch_class, tuning.architecture, tuning.device);
}

// Whether it has a base, a window or code. Their files may be absent or changed here, so only the stored key tells.
inline bool names_content(const Tuning& tuning) { return tuning.key.problem.find(':') != std::string::npos; }

struct TuningFile {
  std::vector<Tuning> tunings;            // Those that could be read.
  std::string fault;                      // The first, if there is any.
  std::vector<std::string> entry_faults;  // Empty if the fault is the whole file's.
};

// Keys from another planner are worked out afresh. Of results with one place, the latest comes first.
TuningFile parse_tuning_file(const std::string& text);

void write_tuning_file(const std::filesystem::path& path, std::vector<Tuning> tunings);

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
