// The commands warm and cache.
#include "wingbeat/deployment.hpp"

#include <fmt/chrono.h>

#include <chrono>
#include <limits>
#include <stdexcept>

#include "engine/files/refuse.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/progress_bar.hpp"

namespace wingbeat::cli {
namespace {

std::string mebibytes(int64_t bytes) { return fmt::format("{:.2f} MiB", static_cast<double>(bytes) / (1 << 20)); }

std::string summary_of(const std::vector<CacheEntry>& entries) {
  int64_t bytes = 0;
  for (const CacheEntry& entry : entries) bytes += entry.bytes;
  return fmt::format("{}, {}", counted(std::ssize(entries), "entry", "entries"), mebibytes(bytes));
}

void print_cache_summary(const std::vector<CacheEntry>& entries) {
  const CacheSettings settings = cache_settings();
  const bool is_limited = settings.limit != std::numeric_limits<int64_t>::max();
  fmt::print("{} ({}): {}, {}\n", settings.directory, settings.mode, summary_of(entries),
             is_limited ? "limit " + mebibytes(settings.limit) : "no limit");
}

void list_entries() {
  const std::vector<CacheEntry> entries = list_cache();
  for (const CacheEntry& entry : entries) {
    fmt::print("{:%Y-%m-%dT%H:%M:%SZ} {:>9} {}\n", fmt::gmtime(entry.last_use), entry.bytes, entry.name);
  }
  print_cache_summary(entries);
}

void verify_entries() {
  const std::vector<VerifiedEntry> entries = verify_cache();
  int64_t faulty = 0;
  for (const VerifiedEntry& found : entries) {
    if (found.state == "ok") continue;
    fmt::print("{}: {}: {}\n", found.state, found.entry.name, found.message);
    ++faulty;
  }
  const std::string all = counted(std::ssize(entries), "entry", "entries");
  if (faulty == 0) return fmt::print("{} checked, all whole\n", all);
  std::fflush(stdout);
  throw std::runtime_error(fmt::format(
      "{} of {} cannot be used: run 'wingbeat cache prune' to remove what is damaged, and warm again", faulty, all));
}

void warm_with_bar(const WarmRequest& request) {
  ProgressBar bar;
  warm_manifest(request.manifest,
                request.plan.options().jobs(request.jobs).shared(request.shared).progress(std::ref(bar)));
}

}  // namespace

void warm(const WarmRequest& request) {
  const auto start = std::chrono::steady_clock::now();
  const auto print_work = [&] {
    const Counters work = counters();
    fmt::print("{} compiled and {} already cached, in {:.1f} s\n", counted(work.compiles, "kernel", "kernels"),
               work.hits, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    std::fflush(stdout);
  };
  try {
    warm_with_bar(request);
  } catch (const Error&) {
    if (counters().compiles + counters().hits > 0) print_work();
    throw;
  }
  print_work();
  print_cache_summary(list_cache());
}

void look_after_cache(const CacheRequest& request) {
  if (request.limit && request.action != "prune") files::refuse("--limit applies only to prune: leave it out");
  if (request.action == "list") return list_entries();
  if (request.action == "verify") return verify_entries();
  const auto prune = [&] { return request.limit ? prune_cache(*request.limit) : prune_cache(); };
  fmt::print("removed {}\n", summary_of(request.action == "clear" ? clear_cache() : prune()));
  print_cache_summary(list_cache());
}

}  // namespace wingbeat::cli
