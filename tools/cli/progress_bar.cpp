#include "tools/cli/progress_bar.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace wingbeat::cli {
namespace {

constexpr int64_t kBarWidth = 30;

bool is_terminal(std::FILE* stream) {
  const char* const kind = std::getenv("TERM");
  return isatty(fileno(stream)) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

// A line that wraps cannot be redrawn.
std::string fitted(const std::string& line, std::FILE* terminal) {
  winsize size{};
  return ioctl(fileno(terminal), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? line.substr(0, size.ws_col - 1) : line;
}

}  // namespace

const char* line_eraser(std::FILE* stream) { return is_terminal(stream) ? "\r\x1b[K" : ""; }

// A stream that cannot be written loses only the bar.
void ProgressBar::operator()(const std::string& stage, int64_t done, int64_t total) {
  if (total <= 0) return;
  const std::string count = fmt::format("{} {}/{}", stage, done, total);
  const int64_t tenths = 10 * done / total;
  if (is_terminal(stream_)) {
    const std::string filled(static_cast<size_t>(kBarWidth * done / total), '#');
    const std::string line = fitted(fmt::format("[{:-<{}}] {}", filled, kBarWidth, count), stream_);
    std::fprintf(stream_, "%s%s", line_eraser(stream_), line.c_str());
  } else if (stage != stage_ || tenths != tenths_) {
    std::fprintf(stream_, "%s\n", count.c_str());
  }
  std::fflush(stream_);
  stage_ = stage;
  tenths_ = tenths;
}

}  // namespace wingbeat::cli
