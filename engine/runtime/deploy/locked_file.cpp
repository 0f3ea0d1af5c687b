#include "engine/runtime/deploy/locked_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

namespace wingbeat::engine {

LockedFile::LockedFile(const std::filesystem::path& path, int flags, mode_t mode, std::chrono::seconds patience)
    : descriptor_(open(path.c_str(), flags | O_CLOEXEC, mode)) {
  struct stat status {};
  is_regular_ = descriptor_ >= 0 && fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
  const bool can_be_locked = is_regular_ || S_ISDIR(status.st_mode);
  constexpr std::chrono::milliseconds kPause{1};
  for (auto pauses = patience / kPause; can_be_locked && pauses > 0; --pauses) {
    is_locked_ = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
    if (is_locked_ || errno != EWOULDBLOCK) return;
    std::this_thread::sleep_for(kPause);
  }
}

LockedFile::~LockedFile() {
  if (is_locked_) flock(descriptor_, LOCK_UN);  // Closing would leave it held by any child forked meanwhile.
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace wingbeat::engine
