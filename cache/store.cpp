#include "cache/store.hpp"

#include <array>
#include <cerrno>
#include <cstddef>
#include <ctime>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace wingbeat::cache {
namespace {

constexpr std::array<char, 8> kMagic{'w', 'i', 'n', 'g', 'b', 'e', 'a', 't'};
constexpr uint32_t kFormatVersion = 1;

// The producer follows, and then the bytes.
struct Header {
  std::array<char, 8> magic{};
  uint32_t format_version = 0;
  uint32_t producer_size = 0;
  Hash key;
  Hash checksum;

  bool operator==(const Header&) const = default;
};
static_assert(std::has_unique_object_representations_v<Header>);

Header header_for(const Entry& entry, Hash key) {
  const Hash checksum = hash_of(entry.bytes, hash_of(entry.producer));
  return {kMagic, kFormatVersion, static_cast<uint32_t>(entry.producer.size()), key, checksum};
}

constexpr size_t kLongestName = 160;         // With the hash and a temporary suffix, still under NAME_MAX.
constexpr time_t kSecondsBetweenMarks = 60;  // So that many ranks starting at once do not all write.

template <class Result>
Result checked(Result result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

class OpenFile {
 public:
  OpenFile(int descriptor, const FileSystem& files) : descriptor_(checked(descriptor, "open")), files_(files) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (descriptor_ >= 0) files_.close(descriptor_);
  }

  struct stat status() const {
    struct stat result {};
    checked(files_.fstat(descriptor_, &result), "fstat");
    return result;
  }

  // Calls `read` or `write` until all of `size` has moved.
  template <class Call, class Byte>
  void transfer(Call call, const char* name, Byte* bytes, size_t size) const {
    for (size_t done = 0; done < size;) {
      const ssize_t moved = call(descriptor_, bytes + done, size - done);
      if (moved < 0 && errno == EINTR) continue;
      if (checked(moved, name) == 0) throw std::runtime_error("it ends early");
      done += static_cast<size_t>(moved);
    }
  }

  // Network file systems may report a failed write only here.
  void close() { checked(files_.close(std::exchange(descriptor_, -1)), "close"); }

 private:
  int descriptor_;
  const FileSystem& files_;
};

bool is_portable(char letter) {
  const bool alphabetic = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
  return alphabetic || (letter >= '0' && letter <= '9') || letter == '-' || letter == '_';
}

}  // namespace

std::string encode(const Entry& entry, Hash key) {
  const Header header = header_for(entry, key);
  return std::string(reinterpret_cast<const char*>(&header), sizeof(header)) + entry.producer + entry.bytes;
}

std::optional<Entry> decode(std::string_view file, Hash key) {
  Header header;
  if (file.copy(reinterpret_cast<char*>(&header), sizeof(header)) != sizeof(header)) return std::nullopt;
  file.remove_prefix(sizeof(header));
  if (header.producer_size > file.size()) return std::nullopt;
  Entry entry{std::string(file.substr(0, header.producer_size)), std::string(file.substr(header.producer_size))};
  if (header != header_for(entry, key)) return std::nullopt;
  return entry;
}

bool is_other_format(std::string_view file) {
  Header header;
  if (file.copy(reinterpret_cast<char*>(&header), sizeof(header)) < offsetof(Header, producer_size)) return false;
  return header.magic == kMagic && header.format_version != kFormatVersion;
}

Store::Store(Settings settings, FaultHandler on_fault, FileSystem files)
    : settings_(std::move(settings)), on_fault_(std::move(on_fault)), files_(files) {}

std::filesystem::path Store::path_of(const Key& key) const {
  std::string name = key.name.substr(0, kLongestName);
  for (char& letter : name) letter = is_portable(letter) ? letter : '_';
  return settings_.directory / (name + "-" + to_hex(key.hash) + kEntrySuffix);
}

std::optional<Entry> Store::find(const Key& key) const {
  if (settings_.mode == Mode::off || settings_.directory.empty()) return std::nullopt;
  const std::filesystem::path path = path_of(key);
  try {
    const std::optional<std::string> file = read_file(path);
    if (!file) return std::nullopt;
    if (std::optional<Entry> entry = decode(*file, key.hash)) return entry;
    on_fault_("cannot use " + path.string() +
              (is_other_format(*file) ? ": it is in another version's format" : ": it is damaged"));
  } catch (const std::runtime_error& error) {
    on_fault_("cannot use " + path.string() + ": " + error.what());
  }
  return std::nullopt;
}

bool Store::publish(const Key& key, const Entry& entry) const {
  if (settings_.mode != Mode::readwrite || settings_.directory.empty()) return false;
  const std::filesystem::path path = path_of(key);
  const std::string file = encode(entry, key.hash);
  try {
    make_private_directory(settings_.directory);
    write_file(path, file);
  } catch (const std::runtime_error& error) {
    on_fault_("cannot write " + path.string() + ": " + error.what());
    return false;
  }
  try {
    keep_within_limit(settings_, std::ssize(file));
  } catch (const std::runtime_error& error) {
    on_fault_(error.what());
  }
  return true;
}

std::optional<std::string> Store::read_file(const std::filesystem::path& path, size_t limit) const {
  // Without O_NONBLOCK, opening a pipe would wait for ever.
  const int descriptor = files_.open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0 && errno == ENOENT) return std::nullopt;
  const OpenFile file(descriptor, files_);
  const struct stat status = file.status();
  if (!S_ISREG(status.st_mode)) throw std::runtime_error("it is not a cache entry");
  if (std::cmp_greater(status.st_size, limit))
    throw std::runtime_error("it is over " + std::to_string(limit >> 20) + " MiB, which is the limit");
  if (could_be_planted(status)) throw std::runtime_error("another user put it in a directory that anyone can write");
  std::string bytes(static_cast<size_t>(status.st_size), '\0');
  file.transfer(files_.read, "read", bytes.data(), bytes.size());
  // Access times are often not kept, so the modification time stands for the last use. Only the owner can set it.
  if (settings_.mode == Mode::readwrite && std::abs(std::time(nullptr) - status.st_mtime) > kSecondsBetweenMarks) {
    files_.futimens(descriptor, nullptr);
  }
  return bytes;
}

// Entries are code that will be run.
bool Store::could_be_planted(const struct stat& file) const {
  if (file.st_uid == geteuid() || file.st_uid == 0) return false;
  struct stat directory {};
  checked(files_.stat(settings_.directory.c_str(), &directory), "stat");
  return (directory.st_mode & S_IWOTH) != 0;
}

bool Store::is_shared() const {
  struct stat marker {};
  return files_.stat((settings_.directory / kSharedMarker).c_str(), &marker) == 0;
}

// There is no fsync: a file that a crash cuts short fails its checksum.
void Store::write_file(const std::filesystem::path& path, std::string_view bytes) const {
  std::string temporary = path.string() + kDraftMark + "XXXXXX";
  const int descriptor = files_.mkostemp(temporary.data(), O_CLOEXEC);
  OpenFile file(descriptor, files_);
  try {
    if (is_shared()) checked(files_.fchmod(descriptor, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH), "fchmod");
    file.transfer(files_.write, "write", bytes.data(), bytes.size());
    file.close();
    checked(files_.rename(temporary.c_str(), path.c_str()), "rename");
  } catch (...) {
    files_.unlink(temporary.c_str());
    throw;
  }
}

void Store::make_private_directory(const std::filesystem::path& directory) const {
  int result = files_.mkdir(directory.c_str(), S_IRWXU);
  if (result < 0 && errno == ENOENT && directory.has_relative_path()) {
    make_private_directory(directory.parent_path());
    result = files_.mkdir(directory.c_str(), S_IRWXU);
  }
  if (result < 0 && errno != EEXIST) checked(result, "mkdir");
}

Inspection inspect(const Listing& entry) {
  try {
    const std::optional<std::string> file = Store({entry.path.parent_path(), Mode::readonly}, {}).read_file(entry.path);
    if (!file) return {Condition::unreadable, "", "it has just been removed"};
    if (const std::optional<Entry> whole = decode(*file, entry.key)) return {Condition::whole, whole->producer};
    if (is_other_format(*file)) return {Condition::other_format, "", "it is in another version's format"};
    return {Condition::damaged, "", file->empty() ? "it is empty" : "it is cut short or altered"};
  } catch (const std::runtime_error& error) {
    return {Condition::unreadable, "", error.what()};
  }
}

std::vector<Listing> prune(const std::filesystem::path& directory, int64_t limit) {
  return prune(directory, limit, [](const Listing& entry) {
    const Condition condition = inspect(entry).condition;
    return condition == Condition::damaged || condition == Condition::other_format;
  });
}

}  // namespace wingbeat::cache
