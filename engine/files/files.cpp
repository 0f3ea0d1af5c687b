#include "engine/files/files.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>
#include <thread>

#include "engine/files/refuse.hpp"

namespace wingbeat::files {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
using Parts = std::initializer_list<std::span<const std::byte>>;

constexpr size_t kFirstPipeStep = size_t{1} << 16;  // A pipe has no size, so its buffer doubles as the bytes arrive.

void check(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

[[noreturn]] void refuse_errno() { refuse("{}", std::generic_category().message(errno)); }

// The stream owns the descriptor. Null on failure, with errno set.
File stream_on(int descriptor, const char* mode) {
  File file(descriptor < 0 ? nullptr : fdopen(descriptor, mode), std::fclose);
  if (!file && descriptor >= 0) close(descriptor);
  return file;
}

// Does not wait for the other end of a pipe, though later reads and writes block. Null on failure, with errno set.
File open_at_once(const std::string& path, int flags) {
  const int descriptor = open(path.c_str(), flags | O_NONBLOCK | O_CLOEXEC | O_NOCTTY, DEFFILEMODE);
  File file = stream_on(descriptor, flags == O_RDONLY ? "rb" : "wb");
  if (file) fcntl(descriptor, F_SETFL, flags & O_APPEND);
  return file;
}

// Checked before the file is opened, because opening some devices has side effects.
void check_kind(const struct stat& status, Pipes pipes) {
  const bool is_null = S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3);
  if (S_ISREG(status.st_mode) || is_null || (S_ISFIFO(status.st_mode) && pipes == Pipes::allowed)) return;
  if (S_ISDIR(status.st_mode)) refuse("it is a directory: name a file");
  if (S_ISFIFO(status.st_mode)) refuse("it is a pipe, which can be read only once: save its content as a file");
  refuse("it is a device or a socket: name a file{}", pipes == Pipes::allowed ? " or a pipe" : "");
}

// A pipe with no writer reads as empty, so give one time to connect. Once it has, there is no time limit.
void await_writer(std::FILE* pipe) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestPipeWait;
  for (pollfd arrival{fileno(pipe), POLLIN, 0}; std::chrono::steady_clock::now() < deadline;) {
    if (poll(&arrival, 1, 100) > 0) return;
  }
  if (std::ungetc(std::fgetc(pipe), pipe) == EOF) refuse("it is a pipe that nothing writes to: start its writer first");
}

File open_special_for_writing(const std::string& path, bool is_pipe) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestPipeWait;
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    if (File file = open_at_once(path, O_WRONLY | O_APPEND)) return file;
    check(is_pipe && errno == ENXIO);
    if (std::chrono::steady_clock::now() > deadline) throw std::system_error(EPIPE, std::generic_category());
  }
}

void write_parts(const File& file, Parts parts) {
  for (const std::span<const std::byte> part : parts) {
    check(part.empty() || std::fwrite(part.data(), 1, part.size(), file.get()) == part.size());
  }
  check(std::fflush(file.get()) == 0);
}

[[noreturn]] void fail_to_write(const std::string& path, const std::error_code& cause) {
  throw std::system_error(cause, fmt::format("cannot write '{}'", path));
}

}  // namespace

InputFile::InputFile(const std::string& path, Pipes pipes) : file_(nullptr, std::fclose) {
  if (path.find('\0') != std::string::npos) refuse("its name holds a null character");
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) refuse_errno();
  check_kind(status, pipes);
  file_ = open_at_once(path, O_RDONLY);
  if (!file_) refuse_errno();
  is_regular_ = S_ISREG(status.st_mode);
  if (S_ISFIFO(status.st_mode)) await_writer(file_.get());
}

InputFile::InputFile(int descriptor)
    : file_(stream_on(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "rb")), is_regular_(true) {
  if (!file_) refuse_errno();
}

size_t InputFile::bytes_left() const {
  struct stat status {};
  if (fstat(fileno(file_.get()), &status) != 0) refuse_errno();
  return static_cast<size_t>(std::max<off_t>(status.st_size - ftello(file_.get()), 0));
}

size_t InputFile::read_up_to(void* to, size_t count) {
  for (size_t done = 0;; std::clearerr(file_.get())) {
    done += std::fread(static_cast<char*>(to) + done, 1, count - done, file_.get());
    if (std::ferror(file_.get()) == 0) return done;
    if (errno != EINTR) refuse_errno();
  }
}

std::vector<std::byte> InputFile::read(size_t count, std::string_view what) {
  const auto refuse_short = [&](size_t present) {
    refuse("it is cut short: its {} needs {} bytes, and {} are there", what, count, present);
  };
  const size_t step = is_regular_ ? bytes_left() : kFirstPipeStep;
  if (is_regular_ && step < count) refuse_short(step);
  std::vector<std::byte> bytes;
  while (bytes.size() < count) {
    const size_t done = bytes.size();
    bytes.resize(done + std::min(count - done, std::max(step, done)));
    const size_t arrived = read_up_to(bytes.data() + done, bytes.size() - done);
    if (done + arrived < bytes.size()) refuse_short(done + arrived);
  }
  return bytes;
}

std::string InputFile::read_rest(size_t limit) {
  const size_t known = is_regular_ ? bytes_left() : 0;
  std::string bytes;
  for (size_t room = known + 1; std::max(known, bytes.size()) <= limit; room = std::max(2 * room, kFirstPipeStep)) {
    const size_t done = bytes.size();
    bytes.resize(std::min(room, limit + 1));
    const size_t arrived = read_up_to(bytes.data() + done, bytes.size() - done);
    if (done + arrived == bytes.size()) continue;
    bytes.resize(done + arrived);
    return bytes;
  }
  refuse("it is over {} MiB, which is the limit", limit >> 20);
}

bool is_replaced_whole(const std::string& path) {
  for (const char* const descriptors : {"/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"}) {
    if (path.starts_with(descriptors)) return false;
  }
  std::error_code left_to_the_writer;
  const fs::file_status old = fs::status(path, left_to_the_writer);
  return !fs::exists(old) || fs::is_regular_file(old);
}

Draft::Draft(const std::string& path, Parts parts) : path_(path) {
  try {
    const fs::file_status old = fs::status(path);
    if (!is_replaced_whole(path)) {
      write_parts(open_special_for_writing(path, fs::is_fifo(old)), parts);
      return;
    }
    target_ = fs::exists(old) ? fs::canonical(path).string() : path;
    check(!fs::exists(old) || access(target_.c_str(), W_OK) == 0);
    std::string name =
        fs::path(target_).parent_path() / fmt::format(".wingbeat-{}-{:08x}", getpid(), std::random_device()());
    const File file = open_at_once(name, O_WRONLY | O_CREAT | O_EXCL);
    check(file != nullptr);
    draft_ = std::move(name);
    if (fs::exists(old)) fs::permissions(draft_, old.permissions());
    write_parts(file, parts);
    check(fsync(fileno(file.get())) == 0);
  } catch (const std::system_error& error) {
    discard();
    fail_to_write(path, error.code());
  } catch (...) {
    discard();
    throw;
  }
}

void Draft::publish() {
  if (!draft_.empty() && rename(draft_.c_str(), target_.c_str()) != 0)
    fail_to_write(path_, {errno, std::generic_category()});
  draft_.clear();
}

void Draft::discard() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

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

}  // namespace wingbeat::files
