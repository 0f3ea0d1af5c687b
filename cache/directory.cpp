#include "cache/directory.hpp"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <fstream>
#include <memory>
#include <system_error>

namespace wingbeat::cache {
namespace {

namespace fs = std::filesystem;

constexpr size_t kKeyDigits = 32;
constexpr std::chrono::hours kLongestWrite{1};
constexpr int kSlackDivisor = 16;  // A full cache is listed once for each such part of its limit that is written.
constexpr fs::perms kRead = fs::perms::group_read | fs::perms::others_read;
constexpr fs::perms kEnter = fs::perms::group_exec | fs::perms::others_exec;

[[noreturn]] void fail_to(const char* action, const fs::path& path, int error = errno) {
  throw std::system_error(error, std::generic_category(), std::string("cannot ") + action + " " + path.string());
}

std::optional<Hash> key_in(std::string_view name) {
  if (!name.ends_with(kEntrySuffix)) return std::nullopt;
  name.remove_suffix(std::string_view(kEntrySuffix).size());
  return name.size() > kKeyDigits ? from_hex(name.substr(name.size() - kKeyDigits)) : std::nullopt;
}

struct Contents {
  std::vector<Listing> entries;
  std::vector<Listing> drafts;
};

void add_if_ours(const fs::path& path, Contents& contents) {
  const std::string name = path.filename();
  const bool is_draft = path.extension().native().starts_with(kDraftMark);
  const std::optional<Hash> key = key_in(is_draft ? path.stem().native() : name);
  if (!key) return;
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT || errno == ESTALE) return;  // Another process has just removed it.
    fail_to("look at", path);
  }
  if (S_ISDIR(status.st_mode)) return;
  constexpr time_t kLatest = 9'000'000'000;  // Later times do not fit in nanoseconds.
  const auto last_use = std::chrono::seconds(std::clamp<time_t>(status.st_mtim.tv_sec, 0, kLatest)) +
                        std::chrono::nanoseconds(status.st_mtim.tv_nsec);
  (is_draft ? contents.drafts : contents.entries).push_back({path, *key, status.st_size, last_use});
}

Contents contents_of(const fs::path& directory) {
  Contents contents;
  const auto close_folder = [](DIR* open) { closedir(open); };
  const std::unique_ptr<DIR, decltype(close_folder)> folder(opendir(directory.c_str()), close_folder);
  if (!folder && errno == ENOENT) return contents;
  if (!folder) fail_to("list", directory);
  for (errno = 0; const dirent* file = readdir(folder.get()); errno = 0)
    add_if_ours(directory / file->d_name, contents);
  if (errno != 0) fail_to("list", directory);
  std::sort(contents.entries.begin(), contents.entries.end(), [](const Listing& a, const Listing& b) {
    return std::tie(a.last_use, a.path) < std::tie(b.last_use, b.path);
  });
  return contents;
}

// One file that cannot be removed does not save the rest.
class Remover {
 public:
  bool remove(const Listing& file) {
    if (unlink(file.path.c_str()) == 0 || errno == ENOENT) return true;
    error_ = errno;
    stuck_ = file.path;
    return false;
  }

  void report() const {
    if (error_ != 0) fail_to("remove", stuck_, error_);
  }

 private:
  fs::path stuck_;
  int error_ = 0;
};

std::vector<Listing> evict_from(const Contents& contents, int64_t limit, const std::set<fs::path>& kept) {
  Remover remover;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  for (const Listing& draft : contents.drafts) {
    if (now - draft.last_use > kLongestWrite) remover.remove(draft);
  }
  std::vector<Listing> removed;
  int64_t bytes = total_bytes(contents.entries);
  for (const Listing& entry : contents.entries) {
    if (bytes <= limit) break;
    if (kept.contains(entry.path) || !remover.remove(entry)) continue;
    bytes -= entry.bytes;
    removed.push_back(entry);
  }
  remover.report();
  return removed;
}

void let_others(fs::perms rights, const fs::path& path) {
  std::error_code error;
  if (rights == kRead && fs::is_symlink(path, error)) return;  // What it leads to is not the cache's.
  if ((fs::status(path, error).permissions() & rights) == rights && !error) return;
  fs::permissions(path, rights, fs::perm_options::add, error);
  if (error && error != std::errc::no_such_file_or_directory) fail_to("share", path, error.value());
}

void make_open_directory(const fs::path& directory) {
  if (directory.has_relative_path() && !fs::exists(directory.parent_path()))
    make_open_directory(directory.parent_path());
  if (mkdir(directory.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail_to("make", directory);
  let_others(kRead | kEnter, directory);
}

}  // namespace

std::vector<Listing> list_entries(const fs::path& directory) { return contents_of(directory).entries; }

int64_t total_bytes(const std::vector<Listing>& entries) {
  int64_t bytes = 0;
  for (const Listing& entry : entries) bytes += entry.bytes;
  return bytes;
}

std::vector<Listing> evict(const fs::path& directory, int64_t limit, const std::set<fs::path>& kept) {
  return evict_from(contents_of(directory), limit, kept);
}

std::vector<Listing> prune(const fs::path& directory, int64_t limit, bool (*is_useless)(const Listing&)) {
  Remover remover;
  std::vector<Listing> removed;
  for (const Listing& entry : list_entries(directory)) {
    if (is_useless(entry) && remover.remove(entry)) removed.push_back(entry);
  }
  for (Listing& entry : evict(directory, limit)) removed.push_back(std::move(entry));
  remover.report();
  return removed;
}

std::vector<Listing> clear(const fs::path& directory) { return evict(directory, -1); }

void keep_within_limit(const Settings& settings, int64_t bytes_written) {
  if (settings.limit == kNoLimit) return;
  // What this process may still write before it looks again. A race between threads only moves the next look.
  static std::atomic<uint64_t> last_cache;
  static std::atomic<int64_t> room;
  const uint64_t this_cache = hash_of(settings.directory.native(), {static_cast<uint64_t>(settings.limit)}).low;
  if (last_cache.exchange(this_cache) == this_cache && (room -= bytes_written) >= 0) return;
  const Contents contents = contents_of(settings.directory);
  const int64_t slack = settings.limit / kSlackDivisor;
  const int64_t bytes = total_bytes(contents.entries);
  const bool is_over = bytes > settings.limit;
  room = is_over ? slack : std::min(slack, settings.limit - bytes);
  evict_from(contents, is_over ? settings.limit - slack : settings.limit, {});
}

fs::path share(const fs::path& directory, const std::vector<std::string>& companions) {
  make_open_directory(fs::absolute(directory));
  const fs::path marker = directory / kSharedMarker;
  if (!fs::exists(marker) && !(std::ofstream(marker) << "New entries here are readable by everyone.\n" << std::flush)) {
    fail_to("write", marker);
  }
  let_others(kRead, marker);
  for (const std::string& name : companions) let_others(kRead, directory / name);
  for (const Listing& entry : list_entries(directory)) let_others(kRead, entry.path);
  for (fs::path above = fs::canonical(directory); above.has_relative_path();) {
    above = above.parent_path();
    if ((fs::status(above).permissions() & kEnter) == fs::perms::none) return above;
  }
  return {};
}

}  // namespace wingbeat::cache
