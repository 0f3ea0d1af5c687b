#include "engine/common/code_text.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/common/input_limits.hpp"
#include "engine/files/files.hpp"
#include "engine/files/refuse.hpp"

namespace wingbeat::engine {
namespace {

bool is_in_name(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') || ((letter | ' ') >= 'a' && (letter | ' ') <= 'z');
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

}  // namespace

std::string clean_code(std::string bytes, std::string_view option) {
  if (bytes.size() > kMaxCodeBytes)
    reject("the {} code is over {} MiB, which is the limit", option, kMaxCodeBytes >> 20);
  std::string code;
  try {
    code = files::decode_text(std::move(bytes));
  } catch (const files::Refusal& refusal) {
    reject("cannot read the {} code: {}", option, refusal.what());
  }
  code.erase(code.find_last_not_of(kCodeBlanks) + 1);
  if (bare_code(code).find_first_not_of(kCodeBlanks) == std::string::npos) {
    reject("the {0} code is empty: write an expression in value and at, or a function named {0}", option);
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

std::string_view first_name(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kCodeBlanks), text.size()));
  return {text.begin(), std::find_if_not(text.begin(), text.end(), is_in_name)};
}

std::vector<size_t> places_of(std::string_view name, std::string_view bare) {
  std::vector<size_t> places;
  for (size_t at = bare.find(name); at != std::string_view::npos; at = bare.find(name, at + 1)) {
    if ((at == 0 || !is_in_name(bare[at - 1])) && first_name(bare.substr(at)) == name) places.push_back(at);
  }
  return places;
}

}  // namespace wingbeat::engine
