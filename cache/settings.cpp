#include "cache/settings.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace wingbeat::cache {
namespace {

constexpr std::array<std::string_view, 4> kModeNames{"readwrite", "readonly", "frozen", "off"};

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::filesystem::path directory_from_environment() {
  if (const std::string chosen = variable("WINGBEAT_CACHE_DIR"); !chosen.empty()) return chosen;
  // The XDG specification says to ignore a relative path.
  if (const std::filesystem::path caches = variable("XDG_CACHE_HOME"); caches.is_absolute()) return caches / "wingbeat";
  if (const std::filesystem::path home = variable("HOME"); !home.empty()) return home / ".cache" / "wingbeat";
  return {};
}

}  // namespace

std::string_view name_of(Mode mode) { return kModeNames.at(static_cast<size_t>(mode)); }

Settings settings_from_environment() {
  Settings settings{directory_from_environment()};
  const std::string mode = variable("WINGBEAT_CACHE");
  const auto* const known = std::find(kModeNames.begin(), kModeNames.end(), mode);
  if (known != kModeNames.end()) {
    settings.mode = static_cast<Mode>(known - kModeNames.begin());
  } else if (!mode.empty()) {
    // A misspelt "frozen" or "off" must not write.
    settings.mode = Mode::readonly;
    settings.complaint = "WINGBEAT_CACHE='" + mode + "' is taken as readonly: use readwrite, readonly, frozen or off";
  }
  if (settings.directory.empty() && settings.mode != Mode::off) {
    settings.complaint = "there is no cache directory, because HOME is not set: set WINGBEAT_CACHE_DIR";
  }
  return settings;
}

}  // namespace wingbeat::cache
