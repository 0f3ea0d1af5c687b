// Checked bytes by key, one file each. Entries are published by rename, so no reader or writer needs a lock.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "cache/directory.hpp"
#include "cache/settings.hpp"

namespace wingbeat::cache {

// What one cache file holds, and how it is laid out.
struct Entry {
  std::string producer;  // The tool and version that made `bytes`.
  std::string bytes;

  bool operator==(const Entry&) const = default;
};

std::string encode(const Entry& entry, Hash key);

// Nothing, unless `file` is whole, in this version's format, and was encoded for `key`.
std::optional<Entry> decode(std::string_view file, Hash key);

// Whether `file` starts as an entry does, but with another format version.
bool is_other_format(std::string_view file);

inline constexpr size_t kMaxEntryBytes = size_t{256} << 20;

struct Key {
  std::string name;  // For people who list the directory. Any text will do.
  Hash hash;         // Of everything that affects the bytes.
};

// The calls that find and publish an entry, so that tests can make each of them fail.
struct FileSystem {
  int (*open)(const char*, int) = [](const char* path, int flags) { return ::open(path, flags); };
  int (*mkostemp)(char*, int) = ::mkostemp;
  int (*fstat)(int, struct stat*) = ::fstat;
  int (*stat)(const char*, struct stat*) = ::stat;
  ssize_t (*read)(int, void*, size_t) = ::read;
  ssize_t (*write)(int, const void*, size_t) = ::write;
  int (*close)(int) = ::close;
  int (*mkdir)(const char*, mode_t) = ::mkdir;
  int (*rename)(const char*, const char*) = ::rename;
  int (*unlink)(const char*) = ::unlink;
  int (*fchmod)(int, mode_t) = ::fchmod;
  int (*futimens)(int, const timespec*) = ::futimens;
};

// A fault goes to the handler. To the caller it is only a miss, or an entry that was not kept.
class Store {
 public:
  using FaultHandler = std::function<void(const std::string&)>;

  Store(Settings settings, FaultHandler on_fault, FileSystem files = {});

  // Never locks or lists the directory. In readwrite mode it marks the entry as used; otherwise it writes nothing.
  std::optional<Entry> find(const Key& key) const;

  // Replaces any entry for `key`, and evicts others if the cache is over its limit. Returns whether it was written.
  bool publish(const Key& key, const Entry& entry) const;

  std::filesystem::path path_of(const Key& key) const;
  const Settings& settings() const { return settings_; }

  // Unchecked bytes, or nothing if there is no such file. A fault is thrown, as std::runtime_error.
  std::optional<std::string> read_file(const std::filesystem::path& path, size_t limit = kMaxEntryBytes) const;

 private:
  void write_file(const std::filesystem::path& path, std::string_view bytes) const;
  void make_private_directory(const std::filesystem::path& directory) const;
  bool could_be_planted(const struct stat& file) const;
  bool is_shared() const;

  Settings settings_;
  FaultHandler on_fault_;
  FileSystem files_;
};

enum class Condition { whole, damaged, other_format, unreadable };

struct Inspection {
  Condition condition = Condition::whole;
  std::string producer;  // If it is whole.
  std::string fault;     // If it is not.
};

// Reads and checks the entry. This does not count as using it.
Inspection inspect(const Listing& entry);

// Removes damaged entries, and then evicts.
std::vector<Listing> prune(const std::filesystem::path& directory, int64_t limit);

}  // namespace wingbeat::cache
