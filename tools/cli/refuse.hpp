#pragma once

#include <fmt/format.h>

#include <utility>

#include "wingbeat/wingbeat.hpp"

namespace wingbeat::cli {

// A fault in the request or the input, which the exit status tells apart from every other failure.
template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw Error(WINGBEAT_BAD_REQUEST, fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace wingbeat::cli
