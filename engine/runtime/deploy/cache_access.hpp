// For commands that manage the cache. A plan only warns of a faulty cache, but for these it is an error.
#pragma once

#include <string_view>
#include <system_error>

#include "cache/settings.hpp"
#include "engine/common/error.hpp"

namespace wingbeat::engine {

// These refuse a mistake in the environment.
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
