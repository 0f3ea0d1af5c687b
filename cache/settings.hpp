// Where the cache is, and what may be done to it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace wingbeat::cache {

// `frozen` is `readonly` to the store. It also tells callers that they may not make what is missing.
enum class Mode { readwrite, readonly, frozen, off };

std::string_view name_of(Mode mode);

inline constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();
inline constexpr int64_t kDefaultLimit = int64_t{2} << 30;

// Reads "2G", "1.5 GiB", "512mb", "4096" or "none". Units are powers of 1024.
std::optional<int64_t> parse_size(std::string_view text);

// Rounded up, so that parse_size gives at least `bytes` back.
std::string size_text(int64_t bytes);

struct Settings {
  std::filesystem::path directory;  // Empty if there is nowhere to keep a cache.
  Mode mode = Mode::readwrite;
  std::string complaint;          // What was wrong with the environment, and the cure. The rest is usable all the same.
  int64_t limit = kDefaultLimit;  // On the bytes of all entries.
};

// Reads WINGBEAT_CACHE, WINGBEAT_CACHE_LIMIT, and the first of WINGBEAT_CACHE_DIR, XDG_CACHE_HOME and HOME that is set.
Settings settings_from_environment();

}  // namespace wingbeat::cache
