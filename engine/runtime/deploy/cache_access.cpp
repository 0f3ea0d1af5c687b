#include "engine/runtime/deploy/cache_access.hpp"

namespace wingbeat::engine {

cache::Settings checked_cache_settings() {
  cache::Settings settings = cache::settings_from_environment();
  if (!settings.complaint.empty()) reject("{}", settings.complaint);
  if (settings.directory.empty()) reject("there is no cache directory: set WINGBEAT_CACHE_DIR");
  return settings;
}

cache::Settings writable_cache_settings(std::string_view action) {
  cache::Settings settings = checked_cache_settings();
  if (settings.mode != cache::Mode::readwrite) {
    reject("cannot {} a cache that is {}: set WINGBEAT_CACHE=readwrite", action, cache::name_of(settings.mode));
  }
  return settings;
}

}  // namespace wingbeat::engine
