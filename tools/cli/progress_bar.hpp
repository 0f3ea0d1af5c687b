#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

namespace wingbeat::cli {

// What returns to the start of a terminal's line and clears it, so that a message replaces the bar. Elsewhere, "".
const char* line_eraser(std::FILE* stream);

// On a terminal, one line that is redrawn and finally erased. In a log, a plain line for each tenth of a stage.
class ProgressBar {
 public:
  explicit ProgressBar(std::FILE* stream = stderr) : stream_(stream) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { std::fputs(line_eraser(stream_), stream_); }

  void operator()(const std::string& stage, int64_t done, int64_t total);

 private:
  std::FILE* stream_;
  std::string stage_;
  int64_t tenths_ = 0;
};

}  // namespace wingbeat::cli
