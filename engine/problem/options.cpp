#include "engine/problem/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "engine/common/error.hpp"
#include "engine/problem/words.hpp"

namespace wingbeat::engine {
namespace {

// The whole of `text`, with an optional sign.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

size_t place_of_name(std::string_view word, std::string_view kind, Names names) {
  const auto found = std::find(names.begin(), names.end(), word);
  if (found == names.end()) reject("unknown {} {}: use one of {}", kind, shown(word), fmt::join(names, ", "));
  return found - names.begin();
}

std::optional<int64_t> parse_integer(std::string_view text) {
  const size_t caret = text.find('^');
  const auto base = parse_number<int64_t>(text.substr(0, caret));
  if (!base || caret == std::string_view::npos) return base;
  const auto exponent = parse_number<uint8_t>(text.substr(caret + 1));
  if (!exponent) return std::nullopt;
  int64_t power = 1;
  for (int step = 0; step < *exponent; ++step) {
    if (__builtin_mul_overflow(power, *base, &power)) return std::nullopt;
  }
  return *base < 0 && power > 0 ? -power : power;
}

std::vector<int64_t> parse_integers(std::string_view text, char separator, std::string_view what) {
  std::vector<int64_t> values;
  for (const std::string_view part : split(text, separator)) {
    const auto value = parse_integer(part);
    if (!value) {
      reject("{} cannot be {}: write 64-bit integers, like 1024, 2^20 or 64{}8", what, shown(text), separator);
    }
    values.push_back(*value);
  }
  return values;
}

int64_t parse_positive(std::string_view text, std::string_view option, std::string_view example) {
  const auto value = parse_integer(text);
  if (!value || *value < 1) reject("{}= cannot be {}: write {}", option, shown(text), example);
  return *value;
}

double parse_real(std::string_view text, std::string_view what) {
  const auto value = parse_number<double>(text);
  if (!value || !std::isfinite(*value)) reject("{} cannot be {}: write a finite number, like 0.5", what, shown(text));
  return *value;
}

}  // namespace wingbeat::engine
