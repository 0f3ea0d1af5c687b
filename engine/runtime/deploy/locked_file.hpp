#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>

namespace wingbeat::engine {

// An open file that keeps other writers out, where the file system can. It waits only for `patience`, since a holder
// may be stopped, and goes on without the lock.
class LockedFile {
 public:
  // `flags` and `mode` are those of open().
  LockedFile(const std::filesystem::path& path, int flags, mode_t mode, std::chrono::seconds patience);
  LockedFile(const LockedFile&) = delete;
  LockedFile& operator=(const LockedFile&) = delete;
  ~LockedFile();

  // Negative if the file could not be opened, and then errno says why.
  int descriptor() const { return descriptor_; }
  // Only regular files and folders are locked.
  bool is_regular() const { return is_regular_; }
  bool is_locked() const { return is_locked_; }

 private:
  int descriptor_;
  bool is_regular_ = false;
  bool is_locked_ = false;
};

}  // namespace wingbeat::engine
