#include "cache/settings.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace wingbeat::cache {
namespace {

constexpr std::array<std::string_view, 4> kModeNames{"readwrite", "readonly", "frozen", "off"};
constexpr std::string_view kUnits = "KMGT";

// Lower case, and without spaces. The C library's functions would follow the locale.
std::string folded(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == ' ' || letter == '\t' || letter == '\r') continue;
    result += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return result;
}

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

std::optional<int64_t> parse_size(std::string_view text) {
  const std::string plain = folded(text);
  if (plain == "none") return kNoLimit;
  const char* const end = plain.data() + plain.size();
  double bytes = 0;
  const auto [stop, error] = std::from_chars(plain.data(), end, bytes, std::chars_format::fixed);
  if (error != std::errc{} || !std::isfinite(bytes) || bytes < 0) return std::nullopt;
  std::string_view unit(stop, end);
  if (const size_t power = folded(kUnits).find(unit.substr(0, 1)); !unit.empty() && power != std::string::npos) {
    bytes = std::ldexp(bytes, 10 * static_cast<int>(power + 1));
    unit.remove_prefix(unit.substr(1) == "ib" || unit.substr(1) == "i" ? 2 : 1);
  }
  if (!unit.empty() && unit != "b") return std::nullopt;
  return bytes < 0x1p63 ? static_cast<int64_t>(bytes) : kNoLimit;
}

std::string size_text(int64_t bytes) {
  if (bytes == kNoLimit) return "none";
  if (bytes < 1024) return std::to_string(bytes) + " B";
  size_t power = 1;
  while (power < kUnits.size() && bytes >> (10 * (power + 1)) != 0) ++power;
  const auto tenths =
      static_cast<int64_t>(std::ceil(std::ldexp(10 * static_cast<double>(bytes), -10 * static_cast<int>(power))));
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) + " " + kUnits[power - 1] + "iB";
}

Settings settings_from_environment() {
  Settings settings{directory_from_environment()};
  if (const std::string limit = variable("WINGBEAT_CACHE_LIMIT"); !limit.empty()) {
    // A misspelt limit must not evict.
    const std::optional<int64_t> bytes = parse_size(limit);
    settings.limit = bytes.value_or(kNoLimit);
    if (!bytes) settings.complaint = "WINGBEAT_CACHE_LIMIT='" + limit + "' is not a size: write it like 2G, or none";
  }
  const std::string mode = variable("WINGBEAT_CACHE");
  const auto* const known = std::find(kModeNames.begin(), kModeNames.end(), folded(mode));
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
