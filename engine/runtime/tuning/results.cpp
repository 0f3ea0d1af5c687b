#include "engine/runtime/tuning/results.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "cache/directory.hpp"
#include "engine/common/error.hpp"
#include "engine/common/input_limits.hpp"
#include "engine/common/log.hpp"
#include "engine/files/files.hpp"
#include "engine/files/refuse.hpp"
#include "engine/operators/planning.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {
namespace {

namespace fs = std::filesystem;

constexpr int kMostWrites = 20;
constexpr std::chrono::seconds kWritersPatience{10};

fs::path path_in(const cache::Store& store) { return store.settings().directory / kTuningFileName; }

TuningFile read_contents(const cache::Store& store) {
  const std::optional<std::string> text = store.read_file(path_in(store), kMaxTuningBytes);
  return text ? parse_tuning_file(*text) : TuningFile{};
}

// As a copy, so that readers keep its good entries until the new file is in place.
void set_aside(const fs::path& path, const std::string& fault) {
  for (int number = 1;; ++number) {
    const fs::path aside = fmt::format("{}.set-aside-{}", path.string(), number);
    if (fs::exists(aside)) continue;
    fs::copy_file(path, aside);
    return log(LogLevel::warning, "{} is set aside as {}: {}", path.string(), aside.string(), fault);
  }
}

size_t merge(const std::vector<Tuning>& incoming, std::vector<Tuning>& tunings) {
  using Place = std::tuple<std::string, int64_t, int, std::string>;
  std::map<Place, size_t> indices;
  for (size_t index = 0; index < tunings.size(); ++index) indices.emplace(place_of(tunings[index]), index);
  size_t changes = 0;
  for (const Tuning& tuning : incoming) {
    const auto [old, is_new] = indices.emplace(place_of(tuning), tunings.size());
    if (!is_new && tunings[old->second].measured_at >= tuning.measured_at) continue;
    (is_new ? tunings.emplace_back() : tunings[old->second]) = tuning;
    ++changes;
  }
  return changes;
}

void make_directory(const fs::path& directory) {
  if (fs::create_directories(directory)) fs::permissions(directory, fs::perms::owner_all);
}

// It reads back what it wrote, and writes again if a writer that held no lock has undone that.
size_t merge_into_file(const cache::Store& store, std::vector<Tuning> incoming, bool is_latest) {
  const cache::Settings& settings = store.settings();
  if (settings.mode != cache::Mode::readwrite || settings.directory.empty()) {
    fail(Fault::unavailable, "tuning results cannot be stored: set WINGBEAT_CACHE=readwrite and WINGBEAT_CACHE_DIR");
  }
  const fs::path path = path_in(store);
  size_t changes = 0;
  try {
    make_directory(settings.directory);
    const files::LockedFile lock(path.string() + ".lock", O_RDWR | O_CREAT, S_IRUSR | S_IWUSR, kWritersPatience);
    for (int writes = 0; writes < kMostWrites; ++writes) {
      TuningFile contents = read_contents(store);
      if (is_latest && writes == 0) {
        std::erase_if(contents.tunings, [&](const Tuning& old) { return place_of(old) == place_of(incoming[0]); });
      }
      const size_t merged = merge(incoming, contents.tunings);
      if (merged == 0) return changes;
      changes = std::max(changes, merged);
      if (!contents.fault.empty()) set_aside(path, contents.fault);
      write_tuning_file(path, std::move(contents.tunings));
      if (fs::exists(settings.directory / cache::kSharedMarker)) {
        fs::permissions(path, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
      }
    }
  } catch (const std::runtime_error& error) {
    fail(Fault::unavailable, "cannot update {}: {}", path.string(), error.what());
  }
  fail(Fault::unavailable, "cannot update {}: other processes keep replacing it, so try again", path.string());
}

// Where it names content, the mapping is validated only when a plan uses it.
void check_fits(const Tuning& tuning) {
  if (names_content(tuning)) return;
  const Problem form = planning_form(parse_problem(tuning.example));
  if (key_of(form).problem != tuning.key.problem) reject("it is not an example of '{}'", tuning.key.problem);
  lower(form, parse_mapping(tuning.mapping), typical_card(tuning.architecture).spec);
}

std::string text_of(const fs::path& file) {
  try {
    return files::InputFile(file).read_rest(kMaxTuningBytes);
  } catch (const files::Refusal& refusal) {
    reject("cannot read {}: {}", file.string(), refusal.what());
  }
}

// Those in a file that an export is about to replace.
std::vector<Tuning> results_to_keep(const fs::path& file) {
  std::error_code left_to_the_writer;
  if (!files::is_replaced_whole(file) || !fs::exists(file, left_to_the_writer)) return {};
  const std::string text = text_of(file);
  TuningFile contents = text.empty() ? TuningFile{} : parse_tuning_file(text);
  if (!contents.fault.empty())
    reject("exporting would lose what is in {}: {}; name another file, or remove it", file.string(), contents.fault);
  return std::move(contents.tunings);
}

}  // namespace

std::shared_ptr<const std::vector<Tuning>> stored_tunings(const cache::Store& store) {
  struct Parsed {
    std::mutex mutex;
    std::string text;
    std::shared_ptr<const std::vector<Tuning>> tunings;
  };
  static auto& last = *new Parsed;  // Never destroyed: a plan may be made while the process ends.
  std::optional<std::string> text;
  try {
    const cache::Settings& settings = store.settings();
    if (settings.mode != cache::Mode::off && !settings.directory.empty())
      text = store.read_file(path_in(store), kMaxTuningBytes);
  } catch (const std::runtime_error& error) {
    log(LogLevel::warning, "cannot use {}: {}", path_in(store).string(), error.what());
  }
  if (!text) return std::make_shared<const std::vector<Tuning>>();
  if (const std::lock_guard lock(last.mutex); last.tunings && last.text == *text) return last.tunings;

  TuningFile contents = parse_tuning_file(*text);
  if (!contents.fault.empty()) {
    log(LogLevel::warning, "{} is {}ignored: {}", path_in(store).string(), contents.tunings.empty() ? "" : "partly ",
        contents.fault);
  }
  const std::lock_guard lock(last.mutex);
  last.text = std::move(*text);
  return last.tunings = std::make_shared<const std::vector<Tuning>>(std::move(contents.tunings));
}

void keep_tuning(const cache::Store& store, const Tuning& tuning) { merge_into_file(store, {tuning}, true); }

size_t export_tunings(const cache::Store& store, const fs::path& file) {
  // The file itself is replaced by renaming, so those who export into it at once take turns by its folder.
  const files::LockedFile lock(file.parent_path() / ".", O_RDONLY | O_DIRECTORY, 0, kWritersPatience);
  const std::vector<Tuning> earlier = results_to_keep(file);
  try {
    TuningFile contents = store.settings().directory.empty() ? TuningFile{} : read_contents(store);
    if (!contents.fault.empty())
      fail(Fault::unavailable, "{}: {}; mend or remove that file", path_in(store).string(), contents.fault);
    merge(earlier, contents.tunings);
    write_tuning_file(file, contents.tunings);
    return contents.tunings.size();
  } catch (const std::runtime_error& error) {
    fail(Fault::unavailable, "cannot export the tuning results: {}", error.what());
  }
}

size_t import_tunings(const cache::Store& store, const fs::path& file) {
  TuningFile contents = parse_tuning_file(text_of(file));
  if (!contents.fault.empty() && contents.entry_faults.empty())
    reject("cannot import {}: {}", file.string(), contents.fault);
  for (const std::string& fault : contents.entry_faults)
    log(LogLevel::warning, "importing {} skips {}", file.string(), fault);
  std::erase_if(contents.tunings, [&](const Tuning& tuning) {
    const auto why = rejection_of([&] { check_fits(tuning); });
    if (why) log(LogLevel::warning, "importing {} skips the entry for '{}': {}", file.string(), tuning.example, *why);
    return why.has_value();
  });
  return merge_into_file(store, std::move(contents.tunings), false);
}

}  // namespace wingbeat::engine
