#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace wingbeat::files {

// A fault in the request or the input, as opposed to every other failure.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw Refusal(fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace wingbeat::files
