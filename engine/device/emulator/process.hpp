// Running another program, and giving it files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace wingbeat::engine {

// A private folder under TMPDIR, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

  // Makes any folders in `name`, and returns the file's full path.
  std::string write(const std::filesystem::path& name, std::string_view bytes) const;
  std::string read(const std::filesystem::path& name) const;

 private:
  std::filesystem::path path_;
};

struct Outcome {
  bool succeeded = false;
  std::string output;  // Standard output and standard error.
};

// Looks for the program on PATH, and uses no shell. Throws Fault::unavailable if it cannot be started.
Outcome run_program(std::vector<std::string> command);

}  // namespace wingbeat::engine
