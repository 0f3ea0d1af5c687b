#include "engine/device/kernel_cache.hpp"

#include <optional>

#include "engine/common/error.hpp"
#include "engine/common/log.hpp"

namespace wingbeat::engine {
namespace {

void warn(const std::string& fault) { log(LogLevel::warning, "cache: {}", fault); }

bool is_stale(const cache::Entry& entry, const Recipe& recipe) {
  try {
    return entry.producer != recipe.compiler_version();
  } catch (const Error& error) {
    if (error.fault() != Fault::unavailable) throw;
    return false;  // With no compiler, nothing better can be had.
  }
}

// A miss here is final, and so is a rejection.
void load_frozen(const std::optional<cache::Entry>& entry, const std::string& path, const BinaryLoader& load) {
  if (!entry) {
    fail(Fault::unavailable,
         "the cache is frozen and has no usable {}: plan this problem once with WINGBEAT_CACHE=readwrite", path);
  }
  load(entry->bytes);
}

bool try_loading(const cache::Entry& entry, const std::string& path, const BinaryLoader& load) {
  try {
    load(entry.bytes);
  } catch (const Error& error) {
    if (error.fault() != Fault::device) throw;
    warn(fmt::format("{} was rejected, and is compiled again: {}", path, error.what()));
    return false;
  }
  log(LogLevel::debug, "cache: hit {}", path);
  return true;
}

}  // namespace

cache::Hash hash_of_files(std::span<const EmbeddedFile> files, cache::Hash before) {
  for (const EmbeddedFile& file : files) before = cache::hash_of(file.text, cache::hash_of(file.path, before));
  return before;
}

cache::Key kernel_key(const KernelSource& source, cache::Hash headers, std::span<const std::string> options,
                      std::string_view target) {
  cache::Hash hash = cache::hash_of(target, cache::hash_of(source.text, headers));
  for (const std::string& option : options) hash = cache::hash_of(option, hash);
  return {fmt::format("{}-{}", source.label, target), hash};
}

void load_through_cache(const Recipe& recipe, const BinaryLoader& load) {
  const cache::Settings settings = cache::settings_from_environment();
  if (!settings.complaint.empty()) warn(settings.complaint);
  const cache::Store store(settings, warn);
  const std::string path = store.path_of(recipe.key);
  const std::optional<cache::Entry> cached = store.find(recipe.key);
  if (settings.mode == cache::Mode::frozen) return load_frozen(cached, path, load);
  if (cached && !is_stale(*cached, recipe) && try_loading(*cached, path, load)) return;

  cache::Entry fresh{recipe.compiler_version()};
  log(LogLevel::info, "compiling {} with {}", recipe.key.name, fresh.producer);
  fresh.bytes = recipe.compile();
  load(fresh.bytes);
  store.publish(recipe.key, fresh);
}

}  // namespace wingbeat::engine
