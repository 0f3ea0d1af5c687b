// The manifests, tuning file and cache entries of 1.0 open whole, and every mapping in them is used.
#include <iostream>
#include <wingbeat/deployment.hpp>

#include "expect.h"

using namespace wingbeat;

namespace {

constexpr size_t kManifestLines = 174;
constexpr size_t kTunings = kManifestLines + 3;

int failures = 0;

void report(const std::string& fault) {
  std::cerr << fault << '\n';
  ++failures;
}

void use_cache(const char* directory) { setenv("WINGBEAT_CACHE_DIR", directory, 1); }

void check_used(const ManifestLine& line, const Options& options, const std::string& origin) {
  const std::string where = origin + ": " + line.problem + " @ " + line.mapping;
  try {
    const Plan plan = Plan::preview(Problem(line.problem), options);
    if (plan.mapping() != line.mapping || plan.origin() != origin) {
      report(where + "\n  gave " + plan.origin() + ": " + plan.mapping());
    }
  } catch (const Error& error) {
    report(where + "\n  failed: " + error.what());
  }
}

void check_tunings(const std::vector<ManifestLine>& lines) {
  EXPECT(list_tunings().size() == kTunings);
  for (const ManifestLine& line : lines) check_used(line, Options().architecture("sm_90"), "tuning");
  for (const Tuning& tuning : list_tunings()) {
    const std::string architecture = tuning.device.substr(tuning.device.find("sm_"));
    if (architecture == "sm_90") continue;
    check_used({0, tuning.problem, tuning.mapping}, Options().architecture(architecture), "tuning");
  }
}

void check_cache() {
  use_cache("cache");
  EXPECT(prune_cache().empty());
  const std::vector<VerifiedEntry> entries = verify_cache();
  EXPECT(entries.size() == 2);
  for (const VerifiedEntry& entry : entries) EXPECT(entry.state == "ok" && !entry.producer.empty());
}

}  // namespace

int main() try {
  setenv("WINGBEAT_CACHE", "readwrite", 1);
  set_log_callback([](void* /*context*/, wingbeat_log_level level, const char* message) {
    if (level >= WINGBEAT_LOG_WARNING) report(message);
  });
  std::vector<ManifestLine> lines = read_manifest("recorded.txt");
  for (const ManifestLine& line : read_manifest("written.txt")) lines.push_back(line);
  EXPECT(lines.size() == kManifestLines);
  for (const ManifestLine& line : lines) {
    check_used(line, Options().architecture("sm_90").mapping(line.mapping), "explicit");
  }

  use_cache(".");  // As after an upgrade, the tuning file lies where 1.0 left it.
  check_tunings(lines);
  use_cache("fresh");
  EXPECT(import_tunings("tuning.json") == kTunings);
  check_tunings(lines);

  check_cache();
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
