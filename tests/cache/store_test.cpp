#include "cache/store.hpp"

#include <cerrno>
#include <cstring>
#include <numeric>
#include <random>

#include "tests/cache/sandbox.hpp"

namespace wingbeat::testing {
namespace {

namespace fs = std::filesystem;
using cache::Entry;
using cache::Mode;

const cache::Key kKey{"fft-1024-f32-sm_90", {0x0123456789abcdef, 7}};
const Entry kEntry{"NVRTC 13.0", std::string("some\0bytes", 10)};

// The `countdown`-th call to the file system fails with `error`.
struct Sabotage {
  int countdown = 0;
  int error = 0;
} sabotage;

template <auto kCall, class... Arguments>
auto unreliable(Arguments... arguments) -> decltype(kCall(arguments...)) {
  if (--sabotage.countdown != 0) return kCall(arguments...);
  errno = sabotage.error;
  return -1;
}

int pass_on(int result) { return result; }

cache::FileSystem unreliable_files() {
  // Short transfers make several calls of each.
  return {.open = unreliable<::open>,
          .mkostemp = unreliable<::mkostemp>,
          .fstat = unreliable<::fstat>,
          .read = [](int file, void* to, size_t size) { return unreliable<::read>(file, to, std::min(size, 30UL)); },
          .write = [](int file, const void* from,
                      size_t size) { return unreliable<::write>(file, from, std::min(size, 30UL)); },
          .close = [](int file) { return unreliable<pass_on>(::close(file)); },  // It closes even when it fails.
          .mkdir = unreliable<::mkdir>,
          .rename = unreliable<::rename>};
}

struct StoreFixture : CacheSandbox {
  cache::Store store(Mode mode = Mode::readwrite, cache::FileSystem calls = {}) {
    return {{directory, mode}, [this](const std::string& fault) { faults += fault; }, calls};
  }

  std::string faults;
};

TEST_SUITE_BEGIN("cache");

// SMHasher's verification value covers every length to 255, and seeding.
TEST_CASE("the hash is MurmurHash3") {
  std::string bytes(256, '\0');
  std::iota(bytes.begin(), bytes.end(), '\0');
  std::string hashes;
  for (uint64_t size = 0; size < 256; ++size) {
    const cache::Hash hash = cache::hash_of(bytes.substr(0, size), {256 - size, 256 - size});
    hashes.append(reinterpret_cast<const char*>(&hash), sizeof(hash));
  }
  CHECK(static_cast<uint32_t>(cache::hash_of(hashes).low) == 0x6384ba69);
  CHECK(to_hex(cache::hash_of("The quick brown fox jumps over the lazy dog")) == "e34bbc7bbc071b6c7a433ca9c49a9347");
  CHECK(cache::hash_of("c", cache::hash_of("ab")) != cache::hash_of("bc", cache::hash_of("a")));
}

TEST_CASE("an entry decodes only when it is whole, and for its own key") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    Entry entry{std::string(random() % 20, 'v'), std::string(random() % 100, '\0')};
    for (char& byte : entry.bytes) byte = static_cast<char>(random());
    const std::string file = encode(entry, kKey.hash);
    CHECK(decode(file, kKey.hash) == entry);
    CHECK(!decode(file, cache::Hash{1, 2}));
    CHECK(!decode(file + '\0', kKey.hash));
    for (size_t at = 0; at < file.size(); ++at) {
      std::string flipped = file;
      flipped[at] ^= static_cast<char>(1 << (random() % 8));
      CHECK(!decode(flipped, kKey.hash));
      CHECK(!decode(file.substr(0, at), kKey.hash));
    }
  }
}

TEST_CASE_FIXTURE(StoreFixture, "an entry is one private file that shows its name") {
  CHECK(!store().find(kKey));
  REQUIRE(store().publish(kKey, kEntry));
  CHECK(store().find(kKey) == kEntry);
  REQUIRE(files() == std::vector{directory / "fft-1024-f32-sm_90-0123456789abcdef0000000000000007.wbc"});
  CHECK(fs::status(directory).permissions() == fs::perms::owner_all);
  CHECK(fs::status(files()[0]).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(faults.empty());
}

TEST_CASE_FIXTURE(StoreFixture, "any name stays inside the directory") {
  for (const std::string& name : {std::string("../up"), std::string(1000, 'x'), std::string("a\0b\n\xff", 5)}) {
    CHECK(store().publish({name, kKey.hash}, kEntry));
    CHECK(store().find({name, kKey.hash}) == kEntry);
  }
  CHECK(files().size() == 3);
}

TEST_CASE_FIXTURE(StoreFixture, "only readwrite writes, and only off does not read") {
  for (const Mode mode : {Mode::readonly, Mode::frozen, Mode::off}) CHECK(!store(mode).publish(kKey, kEntry));
  CHECK(!fs::exists(directory));
  store().publish(kKey, kEntry);
  for (const Mode mode : {Mode::readonly, Mode::frozen}) CHECK(store(mode).find(kKey) == kEntry);
  CHECK(!store(Mode::off).find(kKey));
}

TEST_CASE_FIXTURE(StoreFixture, "a failure of any call is reported, and leaves a whole entry or none") {
  for (const int error : {ENOSPC, ESTALE, EBUSY}) {
    int call = 0;
    do {
      fs::remove_all(directory.parent_path());
      faults.clear();
      sabotage = {++call, error};
      const cache::Store failing = store(Mode::readwrite, unreliable_files());
      const bool kept = failing.publish(kKey, kEntry);
      const std::optional<Entry> found = failing.find(kKey);
      CHECK(files().size() == (kept ? 1 : 0));
      CHECK(store().find(kKey) == (kept ? std::optional(kEntry) : std::nullopt));
      if (found != kEntry) check_mentions(faults, std::strerror(error));
    } while (sabotage.countdown <= 0);
    CHECK(call > 12);
  }
}

TEST_CASE_FIXTURE(StoreFixture, "what is not a plain file is a miss") {
  fs::create_directories(directory);
  REQUIRE(mkfifo(store().path_of(kKey).c_str(), S_IRWXU) == 0);
  CHECK(!store().find(kKey));
  check_mentions(faults, "not a cache entry");
}

TEST_CASE_FIXTURE(StoreFixture, "another user's entry is trusted, unless anyone could have put it there") {
  store().publish(kKey, kEntry);
  const cache::FileSystem as_stranger{.fstat = [](int file, struct stat* status) {
    const int result = ::fstat(file, status);
    status->st_uid = geteuid() + 1;
    return result;
  }};
  CHECK(store(Mode::readonly, as_stranger).find(kKey) == kEntry);
  fs::permissions(directory, fs::perms::all);
  CHECK(store(Mode::readonly).find(kKey) == kEntry);
  CHECK(!store(Mode::readonly, as_stranger).find(kKey));
  check_mentions(faults, "anyone can write");
}

TEST_CASE_FIXTURE(CacheSandbox, "the environment chooses the directory and the mode") {
  const ScopedVariable caches("XDG_CACHE_HOME", "/caches");
  const ScopedVariable home("HOME", "/home/ada");
  CHECK(cache::settings_from_environment().directory == directory);
  directory_variable.set("");
  CHECK(cache::settings_from_environment().directory == "/caches/wingbeat");
  caches.set("relative");
  CHECK(cache::settings_from_environment().directory == "/home/ada/.cache/wingbeat");
  CHECK(cache::settings_from_environment().mode == Mode::readwrite);
  mode_variable.set("frozen");
  CHECK(cache::settings_from_environment().mode == Mode::frozen);
  CHECK(cache::settings_from_environment().complaint.empty());
  mode_variable.set("frzen");
  CHECK(cache::settings_from_environment().mode == Mode::readonly);
  check_mentions(cache::settings_from_environment().complaint, "'frzen'");
}

TEST_SUITE_END();

}  // namespace
}  // namespace wingbeat::testing
