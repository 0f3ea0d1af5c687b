#pragma once

#include <string_view>
#include <vector>

namespace wingbeat::engine {

// Empty parts are kept, so there is always one more part than there are separators.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t first = 0; first <= text.size(); first += parts.back().size() + 1) {
    parts.push_back(text.substr(first, text.find(separator, first) - first));
  }
  return parts;
}

}  // namespace wingbeat::engine
