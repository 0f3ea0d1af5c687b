// The cache as a whole: listing, evicting and sharing. Files that are not named like entries are never
// touched. Other processes may be at work meanwhile. Faults are thrown, as std::runtime_error.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "cache/hash.hpp"
#include "cache/settings.hpp"

namespace wingbeat::cache {

inline constexpr const char* kEntrySuffix = ".wbc";
inline constexpr const char* kDraftMark = ".draft-";  // It follows the name of an entry that is being written.

// While a file of this name is in the directory, new entries are readable by everyone.
inline constexpr const char* kSharedMarker = "wingbeat-shared";

struct Listing {
  std::filesystem::path path;
  Hash key;
  int64_t bytes = 0;
  std::chrono::nanoseconds last_use{};  // Since 1970.
};

// The least recently used come first. A directory that is not there has none.
std::vector<Listing> list_entries(const std::filesystem::path& directory);

int64_t total_bytes(const std::vector<Listing>& entries);

// Removes the least recently used entries that are not in `kept`, until at most `limit` bytes remain, and the drafts of
// writers that died. Returns the entries removed.
std::vector<Listing> evict(const std::filesystem::path& directory, int64_t limit,
                           const std::set<std::filesystem::path>& kept = {});

// Removes the entries that `is_useless` picks, and then evicts.
std::vector<Listing> prune(const std::filesystem::path& directory, int64_t limit, bool (*is_useless)(const Listing&));

// Removes every entry.
std::vector<Listing> clear(const std::filesystem::path& directory);

// To follow each write. It lists the directory only now and then.
void keep_within_limit(const Settings& settings, int64_t bytes_written);

// Lets everyone read the directory, its entries, its future entries and any `companions` that are in it. Returns a
// folder above it that still keeps others out, or an empty path.
std::filesystem::path share(const std::filesystem::path& directory, const std::vector<std::string>& companions = {});

}  // namespace wingbeat::cache
