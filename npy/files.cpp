#include "npy/files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>

#include "npy/refuse.hpp"

namespace wingbeat::npy {
namespace {

namespace fs = std::filesystem;
using Parts = std::initializer_list<std::span<const std::byte>>;

void check(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

File open_for_writing(const fs::path& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode), std::fclose);
  check(file != nullptr);
  return file;
}

void write_parts(const File& file, Parts parts) {
  for (const std::span<const std::byte> part : parts) {
    check(part.empty() || std::fwrite(part.data(), 1, part.size(), file.get()) == part.size());
  }
  check(std::fflush(file.get()) == 0);
}

void replace_file(const fs::path& target, fs::file_status old, Parts parts) {
  check(!fs::exists(old) || access(target.c_str(), W_OK) == 0);
  const fs::path draft = target.parent_path() / fmt::format(".wingbeat-{}-{:08x}", getpid(), std::random_device()());
  const File file = open_for_writing(draft, "wbx");
  try {
    if (fs::exists(old)) fs::permissions(draft, old.permissions());
    write_parts(file, parts);
    check(fsync(fileno(file.get())) == 0);
    fs::rename(draft, target);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace

InputFile::InputFile(const std::string& path) : file_(std::fopen(path.c_str(), "rb"), std::fclose) {
  if (!file_) refuse("{}", std::generic_category().message(errno));
}

std::vector<std::byte> InputFile::read(size_t count, std::string_view what) {
  const auto refuse_short = [&](size_t present) {
    refuse("it is cut short: its {} needs {} bytes, and {} are there", what, count, present);
  };
  size_t step = size_t{1} << 16;  // A pipe has no size, so its buffer doubles as the bytes arrive.
  struct stat status {};
  if (fstat(fileno(file_.get()), &status) == 0 && S_ISREG(status.st_mode)) {
    step = static_cast<size_t>(std::max<off_t>(status.st_size - ftello(file_.get()), 0));
    if (step < count) refuse_short(step);
  }
  std::vector<std::byte> bytes;
  while (bytes.size() < count) {
    const size_t done = bytes.size();
    bytes.resize(done + std::min(count - done, std::max(step, done)));
    const size_t arrived = std::fread(bytes.data() + done, 1, bytes.size() - done, file_.get());
    if (std::ferror(file_.get()) != 0) refuse("{}", std::generic_category().message(errno));
    if (done + arrived < bytes.size()) refuse_short(done + arrived);
  }
  return bytes;
}

void write_file(const std::string& path, Parts parts) {
  try {
    const fs::file_status old = fs::status(path);
    if (fs::exists(old) && !fs::is_regular_file(old)) {
      write_parts(open_for_writing(path, "wb"), parts);
    } else {
      replace_file(fs::exists(old) ? fs::canonical(path) : fs::path(path), old, parts);
    }
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), fmt::format("cannot write '{}'", path));
  }
}

}  // namespace wingbeat::npy
