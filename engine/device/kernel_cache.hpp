// When to compile a kernel, and when to take it from the cache. Both kinds of device share this.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include "cache/store.hpp"
#include "engine/device/device.hpp"
#include "engine/device/embedded.hpp"

namespace wingbeat::engine {

cache::Hash hash_of_files(std::span<const EmbeddedFile> files, cache::Hash before = {});

// `headers` is the hash of all that the source can include, and `target` is like "sm_90".
cache::Key kernel_key(const KernelSource& source, cache::Hash headers, std::span<const std::string> options,
                      std::string_view target);

// Whether the caller's code includes a file that no key covers.
bool includes_other_files(const KernelSource& source);

struct Recipe {
  cache::Key key;
  // With any headers that are installed beside it. Throws Fault::unavailable if either is missing.
  std::function<std::string()> compiler_version;
  std::function<std::string()> compile;
  bool reads_other_files = false;  // They may have changed, so an entry serves only where nothing can be compiled.
};

// Throws Fault::device to reject the binary.
using BinaryLoader = std::function<void(const std::string& binary)>;

// Hands `load` the cached binary, or a new one if that is missing, stale, damaged or rejected. Faults of the cache are
// only logged, but a miss in a frozen cache is an error. Threads that miss together share one compile.
void load_through_cache(const Recipe& recipe, const BinaryLoader& load);
void load_through_cache(const cache::Store& store, const Recipe& recipe, const BinaryLoader& load);

// Whether `load_through_cache` would find it.
bool is_cached(const cache::Store& store, const Recipe& recipe);

// A store that logs and counts its faults, and any complaint about its settings.
cache::Store open_store(const cache::Settings& settings = cache::settings_from_environment());

// Of kernels, since the process began.
struct CacheCounters {
  int64_t hits = 0;
  int64_t misses = 0;    // Absent, damaged, stale or rejected.
  int64_t compiles = 0;  // Fewer than the misses when threads share one, or the cache is frozen.
  int64_t faults = 0;
  double compile_seconds = 0;  // Summed over threads.
};
CacheCounters cache_counters();

// For commands that manage the cache. A plan only warns of a faulty cache, but for these it is an error.

// These refuse a mistake in the environment.
cache::Settings checked_cache_settings();
cache::Settings writable_cache_settings(std::string_view action);

// Calls `work`, and turns a fault of the file system into an Error.
template <class Work>
auto on_cache_directory(const Work& work) {
  try {
    return work();
  } catch (const std::system_error& error) {
    fail(Fault::unavailable, "{}: check WINGBEAT_CACHE_DIR, and who owns it", error.what());
  }
}

}  // namespace wingbeat::engine
