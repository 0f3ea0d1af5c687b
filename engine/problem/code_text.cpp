#include "engine/problem/code_text.hpp"

#include <algorithm>
#include <vector>

#include "engine/common/encoding.hpp"
#include "engine/common/error.hpp"
#include "engine/common/input_limits.hpp"
#include "engine/files/files.hpp"
#include "engine/files/refuse.hpp"
#include "engine/problem/options.hpp"

namespace wingbeat::engine {
namespace {

constexpr size_t kLongestUse = 512;  // From the name of pointer or scalar to the end of its number.
constexpr std::string_view kGaps = " \t\n\v\f";

bool is_in_name(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') || ((letter | ' ') >= 'a' && (letter | ' ') <= 'z');
}

// What follows each use of the name, from its first character that is not blank.
std::vector<std::string_view> after_each(std::string_view bare, std::string_view name, bool as_member) {
  std::vector<std::string_view> rests;
  for (size_t at = bare.find(name); at != std::string_view::npos; at = bare.find(name, at + 1)) {
    const std::string_view rest = bare.substr(at + name.size());
    if ((at > 0 && is_in_name(bare[at - 1])) || (!rest.empty() && is_in_name(rest[0]))) continue;
    const bool is_member = at > 0 && (bare[at - 1] == '.' || bare.substr(0, at).ends_with("->"));
    if (as_member || !is_member) rests.push_back(rest.substr(std::min(rest.find_first_not_of(kGaps), rest.size())));
  }
  return rests;
}

// Where the comment or string that starts at `first` ends, or `first` if none does.
size_t end_of_aside(std::string_view code, size_t first) {
  const std::string_view rest = code.substr(first);
  if (rest.starts_with("//")) return std::min(code.find('\n', first), code.size());
  if (rest.starts_with("/*")) return std::min(code.find("*/", first + 2), code.size() - 2) + 2;
  if (rest.starts_with("'\"'")) return first + 3;
  if (rest[0] != '"') return first;
  size_t end = first + 1;
  while (end < code.size() && code[end] != '"' && code[end] != '\n') end += code[end] == '\\' ? 2 : 1;
  return std::min(end + 1, code.size());
}

// Whether text with no function of its own holds statements or a definition, and so cannot be one expression.
bool has_statements(std::string_view code) {
  const std::string bare = bare_code(code);
  const size_t end = bare.find_last_not_of(" \t\n\v\f;");
  // A lambda may hold anything. Its bracket opens a capture, or follows no operand.
  for (size_t at = bare.find('['); at != std::string::npos; at = bare.find('[', at + 1)) {
    if (bare.substr(at + 1, 1).find_first_of("&=]") == 0) return false;
    const size_t before = at == 0 ? std::string::npos : bare.find_last_not_of(kGaps, at - 1);
    if (before == std::string::npos || !(is_in_name(bare[before]) || bare[before] == ')' || bare[before] == ']'))
      return false;
  }
  return bare.find(';') < end || !after_each(bare, "return", false).empty();
}

}  // namespace

std::string clean_code(std::string bytes, std::string_view option) {
  if (bytes.size() > kMaxCodeBytes)
    reject("the {} code is over {} MiB, which is the limit", option, kMaxCodeBytes >> 20);
  const std::string saved = as_utf8(std::move(bytes));
  if (saved.find('\0') != std::string::npos)
    reject("the {} code holds a null character: give it as UTF-8 text", option);
  std::string code;
  for (std::string_view rest = saved; !rest.empty();) {
    if (rest.starts_with(kByteOrderMark)) {
      rest.remove_prefix(kByteOrderMark.size());
    } else if (rest.starts_with(kNoBreakSpace)) {
      code += ' ';
      rest.remove_prefix(kNoBreakSpace.size());
    } else {
      code += rest[0] == '\r' ? '\n' : rest[0];
      rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
    }
  }
  code.erase(code.find_last_not_of(kGaps) + 1);
  if (bare_code(code).find_first_not_of(kGaps) == std::string::npos) {
    reject("the {0} code is empty: write an expression in value and at, or a function named {0}", option);
  }
  if (!names_function(code, option) && has_statements(code)) {
    reject(
        "the {0} code is neither one expression nor has a function named {0}: put its statements in auto {0}(real "
        "value, Element at), with complex<real> for complex data",
        option);
  }
  return code + '\n';
}

std::string read_code_file(const std::string& path, std::string_view option) {
  try {
    return clean_code(files::InputFile(path, files::Pipes::refused).read_rest(kMaxCodeBytes), option);
  } catch (const files::Refusal& refusal) {
    reject("cannot read {}={}: {}. The option names a file; a program can attach the text instead", option, path,
           refusal.what());
  }
}

std::string bare_code(std::string_view code) {
  std::string bare(code);
  for (size_t at = 0; at < code.size();) {
    const size_t end = end_of_aside(code, at);
    if (end == at) ++at;
    for (; at < end; ++at) bare[at] = code[at] == '\n' ? '\n' : ' ';
  }
  return bare;
}

bool names_function(std::string_view code, std::string_view name) {
  const std::string bare = bare_code(code);
  const std::vector<std::string_view> rests = after_each(bare, name, false);
  return std::any_of(rests.begin(), rests.end(), [](std::string_view rest) { return rest.starts_with('('); });
}

std::vector<ArgumentUse> uses_of(std::string_view code, std::string_view member) {
  const std::string bare = bare_code(code);
  std::vector<ArgumentUse> uses;
  for (const std::string_view rest : after_each(bare, member, true)) {
    std::string call(rest.substr(0, kLongestUse));
    call.erase(std::min(call.find_first_of(");"), call.size()));
    std::erase_if(call, [](char letter) { return kGaps.find(letter) != std::string_view::npos; });
    const size_t bracket = call.find(">(");
    if (!call.starts_with('<') || bracket == std::string::npos) continue;
    if (const auto number = parse_integer(call.substr(bracket + 2)); number && call.find('^') == std::string::npos)
      uses.push_back({*number, call.substr(1, bracket - 1)});
  }
  return uses;
}

std::vector<std::string> defined_macros(std::string_view code) {
  const std::string bare = bare_code(code);
  std::vector<std::string> names;
  for (const std::string_view rest : after_each(bare, "define", false)) {
    const std::string_view before =
        std::string_view(bare).substr(0, bare.rfind("define", bare.size() - rest.size() - 1));
    const std::string name(rest.begin(), std::find_if_not(rest.begin(), rest.end(), is_in_name));
    if (!name.empty() && before.substr(0, before.find_last_not_of(kGaps) + 1).ends_with('#')) names.push_back(name);
  }
  return names;
}

bool may_use_arguments(std::string_view code) {
  const std::string bare = bare_code(code);
  const auto names = [&](std::string_view name) { return !after_each(bare, name, true).empty(); };
  return names("pointer") || names("scalar") || names("arguments") || names("include");
}

}  // namespace wingbeat::engine
