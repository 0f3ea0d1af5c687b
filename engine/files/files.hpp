// Reading that allocates only for bytes that exist, and writing that is whole or nothing.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wingbeat::files {

// How long another process has to open the other end of a named pipe. docs/limits.md lists it.
inline constexpr std::chrono::milliseconds kLongestPipeWait{5000};

// A pipe can be read only once, which will not do for a file that a problem's text names.
enum class Pipes { allowed, refused };

// Directories and devices are refused, and so is a named pipe that nothing writes to. /dev/null is an empty file.
// Its messages leave the path for the caller to add.
class InputFile {
 public:
  explicit InputFile(const std::string& path, Pipes pipes = Pipes::allowed);
  // Reads a regular file that is already open and locked. Where locks are mandatory, as on SMB, reopening it fails.
  explicit InputFile(int descriptor);

  bool is_regular() const { return is_regular_; }

  // Exactly `count` bytes. `what` names them if the file is too short.
  std::vector<std::byte> read(size_t count, std::string_view what);

  // All that is left. A regular file that holds more than `limit` is refused unread.
  std::string read_rest(size_t limit);

 private:
  size_t bytes_left() const;
  size_t read_up_to(void* to, size_t count);

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  bool is_regular_ = false;
};

// Whether writing there replaces a file, or makes one. A device, a pipe, or a name for an open descriptor, such as
// /dev/stdout, is written directly instead.
bool is_replaced_whole(const std::string& path);

// An atomic write: the content goes to a temporary file that `publish` renames, so a failure leaves the old file. A
// device or a pipe is written directly, and a pipe that nothing reads is an error.
class Draft {
 public:
  Draft(const std::string& path, std::initializer_list<std::span<const std::byte>> parts);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { discard(); }

  void publish();

 private:
  void discard();

  std::string path_;
  std::string target_;  // The path with its symbolic links resolved.
  std::string draft_;   // The temporary file, until it is published.
};

inline void write_file(const std::string& path, std::initializer_list<std::span<const std::byte>> parts) {
  Draft(path, parts).publish();
}

inline bool is_utf16(std::string_view bytes) { return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"); }

// Takes UTF-8, or UTF-16 with a byte order mark. Gives UTF-8 with \n for line ends, no byte order marks, and spaces
// for no-break spaces, except between double quotes, where one may be part of a file's name.
std::string decode_text(std::string bytes);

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

}  // namespace wingbeat::files
