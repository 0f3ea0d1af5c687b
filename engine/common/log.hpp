// The library never prints. Messages go to the process-wide callback, else to where WINGBEAT_LOG points ("stderr" or
// the path of a file to append to), else nowhere.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace wingbeat::engine {

enum class LogLevel { debug, info, warning, error };

std::string_view name_of(LogLevel level);

// It may be called from several threads at once.
using LogCallback = std::function<void(LogLevel, const std::string&)>;

// An empty callback goes back to WINGBEAT_LOG. A call that is under way on another thread may still finish.
void set_log_callback(LogCallback callback);

// A callback that throws, or a file that cannot be written, only loses the message.
void log_text(LogLevel level, const std::string& message) noexcept;

template <class... Arguments>
void log(LogLevel level, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  log_text(level, fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace wingbeat::engine
