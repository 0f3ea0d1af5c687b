// Reading that allocates only for bytes that exist, and writing that is whole or nothing.
#pragma once

#include <cstddef>
#include <cstdio>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wingbeat::npy {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// A file or a pipe. Its messages leave the path for the caller to add.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  // Exactly `count` bytes. `what` names them if the file is too short.
  std::vector<std::byte> read(size_t count, std::string_view what);

 private:
  File file_;
};

// Replaces a regular file by renaming, so a failure leaves the old one. A device or a pipe is written directly.
void write_file(const std::string& path, std::initializer_list<std::span<const std::byte>> parts);

}  // namespace wingbeat::npy
