#pragma once

#include <charconv>
#include <optional>
#include <string_view>

#include "engine/common/error.hpp"

namespace wingbeat::engine {

// The N of "cuda:N", and nothing for "cuda".
inline std::optional<int> gpu_ordinal(std::string_view name, std::string_view other_names = "") {
  if (name == "cuda") return std::nullopt;
  if (constexpr std::string_view kPrefix = "cuda:"; name.starts_with(kPrefix)) {
    const char* const end = name.data() + name.size();
    int ordinal = 0;
    const auto [stop, error] = std::from_chars(name.data() + kPrefix.size(), end, ordinal);
    if (error == std::errc{} && stop == end && ordinal >= 0) return ordinal;
  }
  reject("'{}' is not a device: use cuda, {}cuda:N or emulator", name, other_names);
}

}  // namespace wingbeat::engine
