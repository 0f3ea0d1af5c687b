#include "engine/problem/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "engine/common/error.hpp"
#include "engine/common/input_limits.hpp"

namespace wingbeat::engine {
namespace {

constexpr size_t kLeadingWords = 3;
constexpr size_t kLongestShownWord = 60;
constexpr std::string_view kSpaces = " \t\r\n\v\f";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_joint(char letter) { return letter == '=' || letter == ',' || letter == ';' || letter == '^'; }
char lower_case(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }

bool continues(std::string_view word, std::string_view piece) {
  if (is_joint(word.back()) || is_joint(piece.front())) return true;
  if (word.back() == 'x') return is_digit(piece.front());
  return is_digit(word.back()) && piece.front() == 'x' && (piece.size() == 1 || is_digit(piece[1]));
}

bool is_quote(char letter) { return letter == '"' || letter == '\''; }

size_t end_of_name(std::string_view text, size_t first) {
  if (!is_quote(text[first])) return text.find_first_of(kSpaces, first);
  size_t end = first;
  while (end < text.size() && text[end] == text[first]) {
    end = text.find(text[first], end + 1);
    if (end++ == std::string_view::npos) reject("the file name {} has no closing quote", shown(text.substr(first)));
  }
  return end;
}

// A piece stops after '=', since what follows may be a name.
size_t end_of_piece(std::string_view text, size_t first) {
  const size_t end = text.find_first_of("= \t\r\n\v\f", first);
  return end != std::string_view::npos && text[end] == '=' ? end + 1 : end;
}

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

std::vector<std::string> words_of(std::string_view text) {
  if (text.size() > kMaxProblemBytes) {
    reject("the problem text has {} bytes, and the limit is {}", text.size(), kMaxProblemBytes);
  }
  std::vector<std::string> words;
  for (size_t first = text.find_first_not_of(kSpaces); first != std::string_view::npos;) {
    const bool is_name = !words.empty() && words.back().ends_with('=') &&
                         takes_file_name(std::string_view(words.back()).substr(0, words.back().size() - 1));
    const size_t end = is_name ? end_of_name(text, first) : end_of_piece(text, first);
    std::string piece(text.substr(first, end - first));
    if (!is_name) std::transform(piece.begin(), piece.end(), piece.begin(), lower_case);
    if (!words.empty() && continues(words.back(), piece)) {
      words.back() += piece;
    } else {
      words.push_back(std::move(piece));
    }
    first = text.find_first_not_of(kSpaces, end);
  }
  return words;
}

bool takes_file_name(std::string_view option) {
  const Option* const known = find_option(option);
  return known != nullptr && known->kind == Option::Kind::file;
}

std::string quoted_name(std::string_view name) {
  std::string text = "\"";
  for (const char letter : name) text.append(letter == '"' ? 2 : 1, letter);
  return text + '"';
}

std::string unquoted_name(std::string_view text) {
  if (text.empty() || !is_quote(text.front())) return std::string(text);
  std::string name;
  for (size_t index = 1; index + 1 < text.size(); index += text[index] == text.front() ? 2 : 1) name += text[index];
  return name;
}

std::string_view option_name(std::string_view word) { return word.substr(0, word.find('=')); }

bool names_option(std::string_view text, std::string_view name) {
  const std::vector<std::string> words = words_of(text);
  for (size_t index = kLeadingWords; index < words.size(); ++index) {
    if (option_name(words[index]) == name) return true;
  }
  return false;
}

std::string with_options(std::string_view text, std::string_view options) {
  const std::vector<std::string> added = words_of(options);
  std::vector<std::string> words;
  for (std::string& word : words_of(text)) {
    const auto replaces = [&](const std::string& option) { return option_name(option) == option_name(word); };
    if (words.size() < kLeadingWords || std::none_of(added.begin(), added.end(), replaces)) {
      words.push_back(std::move(word));
    }
  }
  words.insert(words.end(), added.begin(), added.end());
  return fmt::format("{}", fmt::join(words, " "));
}

std::string shown(std::string_view word) {
  std::string text = "'";
  for (const char letter : word.substr(0, kLongestShownWord)) {
    const bool printable = letter >= ' ' && letter <= '~';
    text += printable ? std::string(1, letter) : fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
  }
  return text + (word.size() > kLongestShownWord ? "...'" : "'");
}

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
