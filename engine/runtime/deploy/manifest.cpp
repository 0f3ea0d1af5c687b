#include "engine/runtime/deploy/manifest.hpp"

#include <algorithm>
#include <system_error>

#include "engine/common/error.hpp"
#include "engine/common/input_limits.hpp"
#include "engine/files/files.hpp"
#include "engine/operators/butterflies/definition.hpp"
#include "engine/problem/fusion.hpp"

namespace wingbeat::engine {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBlanks = " \t\v\f";

std::string trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kBlanks) + 1));
}

// If `text` ends in `OPTION=`, that option in lower case.
std::string awaiting_option(std::string_view text) {
  constexpr size_t kPastLongestOption = 8;
  if (!text.ends_with('=')) return {};
  text.remove_suffix(1);
  text = text.substr(0, text.find_last_not_of(kBlanks) + 1);
  std::string word(text.substr(text.size() - std::min(text.size(), kPastLongestOption)));
  word.erase(0, word.find_last_of(kBlanks) + 1);
  for (char& letter : word) letter |= 'a' - 'A';
  return word;
}

// The length of the file name that `text` starts with. Zero for a base's order, with or without its signs, and for a
// quote that the parser will refuse.
size_t length_of_name(std::string_view text, bool may_be_number) {
  if (text.starts_with('"') || text.starts_with('\'')) {
    size_t end = 0;
    while (end < text.size() && text[end] == text[0]) {
      end = text.find(text[0], end + 1);
      if (end++ == std::string_view::npos) return 0;
    }
    return end;
  }
  const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
  const bool is_number =
      word.substr(0, word.find_first_of("#:")).find_first_not_of("0123456789^+-") == std::string_view::npos;
  return may_be_number && is_number ? 0 : word.size();
}

std::string located(std::string name, const fs::path& folder) {
  std::error_code unseen;
  if (!fs::exists(folder / name, unseen)) std::replace(name.begin(), name.end(), '\\', '/');
  return folder / name;
}

// `#` and `@` are ordinary letters in a file name.
ManifestLine parse_line(int number, std::string_view rest, const fs::path& folder) {
  ManifestLine line;
  std::string* part = &line.problem;
  while (!rest.empty() && rest.front() != '#') {
    if (part->size() > kMaxProblemBytes)
      reject("line {} is over {} bytes, which is the limit", number, kMaxProblemBytes);
    if (rest.front() == '@' && part == &line.problem) {
      part = &line.mapping;
    } else {
      *part += rest.front();
    }
    rest.remove_prefix(1);
    const std::string option = awaiting_option(*part);
    if (!takes_file_name(option)) continue;
    rest.remove_prefix(std::min(rest.find_first_not_of(kBlanks), rest.size()));
    const size_t length = length_of_name(rest, option == "base");
    if (length > 0) *part += quoted_name(located(unquoted_name(rest.substr(0, length)), folder));
    rest.remove_prefix(length);
  }
  return {number, trimmed(line.problem), trimmed(line.mapping)};
}

}  // namespace

std::vector<ManifestLine> parse_manifest(std::string_view text, const fs::path& folder) {
  std::vector<ManifestLine> lines;
  size_t bytes = 0;  // File names grow by their folder.
  for (int number = 1; !text.empty(); ++number) {
    const size_t length = std::min(text.find('\n'), text.size());
    ManifestLine line = parse_line(number, text.substr(0, length), folder);
    bytes += line.problem.size() + line.mapping.size();
    if (!line.problem.empty() || !line.mapping.empty()) lines.push_back(std::move(line));
    if (lines.size() > kMaxManifestProblems || bytes > kMaxManifestBytes) {
      reject("line {} takes it past the limit of {} problems or {} MiB: split it", number, kMaxManifestProblems,
             kMaxManifestBytes >> 20);
    }
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return lines;
}

std::vector<ManifestLine> read_manifest(const fs::path& path) {
  try {
    files::InputFile file(path);
    const std::string text = files::decode_text(file.read_rest(kMaxManifestBytes));
    // A pipe is in no folder.
    return parse_manifest(text, file.is_regular() ? fs::canonical(path).parent_path() : fs::current_path());
  } catch (const std::runtime_error& error) {
    reject("cannot read the manifest '{}': {}", path.string(), error.what());
  }
}

std::string manifest_text(const Problem& problem, std::string_view mapping) {
  const auto anchor = [](std::string& path) { path = path.empty() ? path : fs::absolute(path).string(); };
  Ends ends = ends_of(problem);
  for (size_t place = 0; place < kCodeOptions.size(); ++place) {
    if (std::optional<Code>& code = ends.code(place)) anchor(code->path);
  }
  if (ends.window) anchor(ends.window->path);
  Problem anywhere = with_ends(problem, std::move(ends));
  if (is_butterfly(anywhere)) anchor(anywhere.own.edit<ButterflyOptions>().base.path);
  return mapping.empty() ? to_text(anywhere) : fmt::format("{} @ {}", to_text(anywhere), mapping);
}

}  // namespace wingbeat::engine
