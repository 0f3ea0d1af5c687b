// Where the cache is, and what may be done to it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace wingbeat::cache {

// `frozen` is `readonly` to the store. It also tells callers that they may not make what is missing.
enum class Mode { readwrite, readonly, frozen, off };

std::string_view name_of(Mode mode);

struct Settings {
  std::filesystem::path directory;  // Empty if there is nowhere to keep a cache.
  Mode mode = Mode::readwrite;
  std::string complaint;  // What was wrong with the environment, and the cure. The rest is usable all the same.
};

// Reads WINGBEAT_CACHE, and the first of WINGBEAT_CACHE_DIR, XDG_CACHE_HOME and HOME that is set.
Settings settings_from_environment();

}  // namespace wingbeat::cache
