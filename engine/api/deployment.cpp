// Reports, and the functions that warm the cache and look after it.
#include <array>

#include "cache/store.hpp"
#include "engine/api/handles.hpp"
#include "engine/device/kernel_cache.hpp"
#include "engine/runtime/deploy/warm.hpp"

using namespace wingbeat;
using namespace wingbeat::engine;
using namespace wingbeat::engine::api;

namespace {

const Attributes& row_of(const wingbeat_report* report, size_t row) {
  const Rows& rows = required(report, "report")->rows;
  if (row >= rows.size()) reject("there is no row {}: the report has {}, counted from 0", row, rows.size());
  return rows[row];
}

Attributes entry_row(const cache::Listing& entry) {
  return {{WINGBEAT_REPORT_NAME, entry.path.filename().string()},
          {WINGBEAT_REPORT_BYTES, entry.bytes},
          {WINGBEAT_REPORT_LAST_USE, std::chrono::duration_cast<std::chrono::seconds>(entry.last_use).count()}};
}

Attributes verified_row(const cache::Listing& entry) {
  constexpr std::array kStates{"ok", "damaged", "other-format", "unreadable"};
  const cache::Inspection found = cache::inspect(entry);
  Attributes row = entry_row(entry);
  row[WINGBEAT_REPORT_STATE] = std::string(kStates.at(static_cast<size_t>(found.condition)));
  row[WINGBEAT_REPORT_MESSAGE] = found.fault;
  row[WINGBEAT_REPORT_PRODUCER] = found.producer;
  return row;
}

// `find` returns entries.
template <class Find>
wingbeat_status report_entries(wingbeat_report** report, const Find& find,
                               Attributes (*describe)(const cache::Listing&) = entry_row) {
  return report_on(report, [&] { return collect(on_cache_directory(find), describe); });
}

std::vector<cache::Listing> all_entries() { return cache::list_entries(checked_cache_settings().directory); }

std::vector<WarmTarget> targets_of(const wingbeat_options& options) {
  if (options.names_architecture()) return architecture_targets(*options.architecture);
  try {
    const std::string device = options.device_name();
    return {{open_device(device)->spec(), device == "emulator"}};
  } catch (const Error& error) {
    if (error.fault() != Fault::unavailable) throw;
    fail(error.fault(), "{}. To warm without a GPU, name an architecture, as in --arch sm_90", error.what());
  }
}

WarmOptions warm_options(const wingbeat_options& options) {
  const auto progress = [&options](const char* stage, int64_t done, int64_t total) {
    options.report_progress(stage, done, total);
  };
  return {targets_of(options), options.checked_jobs(), options.shared, progress};
}

Attributes counter_attributes() {
  const CacheCounters counters = cache_counters();
  return {{WINGBEAT_COUNTER_HITS, counters.hits},
          {WINGBEAT_COUNTER_MISSES, counters.misses},
          {WINGBEAT_COUNTER_COMPILES, counters.compiles},
          {WINGBEAT_COUNTER_COMPILE_SECONDS, counters.compile_seconds},
          {WINGBEAT_COUNTER_FAULTS, counters.faults}};
}

}  // namespace

wingbeat_status wingbeat_report_get_count(const wingbeat_report* report, size_t* rows) {
  return guarded([&] { *required(rows, "rows") = required(report, "report")->rows.size(); });
}

wingbeat_status wingbeat_report_get_text(const wingbeat_report* report, size_t row, wingbeat_report_attribute attribute,
                                         const char** text) {
  return guarded([&] { read(row_of(report, row), attribute, text); });
}

wingbeat_status wingbeat_report_get_integer(const wingbeat_report* report, size_t row,
                                            wingbeat_report_attribute attribute, int64_t* value) {
  return guarded([&] { read(row_of(report, row), attribute, value); });
}

wingbeat_status wingbeat_report_get_real(const wingbeat_report* report, size_t row, wingbeat_report_attribute attribute,
                                         double* value) {
  return guarded([&] { read(row_of(report, row), attribute, value); });
}

void wingbeat_report_destroy(wingbeat_report* report) { delete report; }

wingbeat_status wingbeat_manifest_read(const char* path, wingbeat_report** report) {
  return report_on(report, [&] {
    return collect(read_manifest(required(path, "path")), [](const ManifestLine& line) {
      return Attributes{{WINGBEAT_REPORT_LINE, int64_t{line.number}},
                        {WINGBEAT_REPORT_PROBLEM, line.problem},
                        {WINGBEAT_REPORT_MAPPING, line.mapping}};
    });
  });
}

wingbeat_status wingbeat_warm_manifest(const char* path, const wingbeat_options* options) {
  return guarded([&] {
    const wingbeat_options given = options_or_defaults(options);
    if (given.mapping)
      reject("one mapping cannot serve a manifest: write each after its problem, as PROBLEM @ MAPPING");
    const std::vector<ManifestLine> lines = read_manifest(required(path, "path"));
    warm_manifest(lines, path, warm_options(given));
  });
}

wingbeat_status wingbeat_warm(const wingbeat_problem* problem, const wingbeat_options* options) {
  return guarded([&] {
    const wingbeat_options given = options_or_defaults(options);
    warm_problem(required(problem, "problem")->value, given.mapping.value_or(""), warm_options(given));
  });
}

wingbeat_status wingbeat_cache_settings(wingbeat_report** report) {
  return report_on(report, [] {
    const cache::Settings settings = checked_cache_settings();
    return Rows{Attributes{{WINGBEAT_REPORT_DIRECTORY, settings.directory.string()},
                           {WINGBEAT_REPORT_MODE, std::string(cache::name_of(settings.mode))},
                           {WINGBEAT_REPORT_LIMIT, settings.limit}}};
  });
}

wingbeat_status wingbeat_cache_list(wingbeat_report** report) { return report_entries(report, all_entries); }

wingbeat_status wingbeat_cache_verify(wingbeat_report** report) {
  return report_entries(report, all_entries, verified_row);
}

wingbeat_status wingbeat_cache_prune(const char* limit, wingbeat_report** report) {
  return report_entries(report, [&] {
    const cache::Settings settings = writable_cache_settings("prune");
    const std::optional<int64_t> bytes = limit != nullptr ? cache::parse_size(limit) : settings.limit;
    if (!bytes) reject("the limit '{}' is not a size: write it like 2G, or none", limit);
    return cache::prune(settings.directory, *bytes);
  });
}

wingbeat_status wingbeat_cache_clear(wingbeat_report** report) {
  return report_entries(report, [] { return cache::clear(writable_cache_settings("clear").directory); });
}

wingbeat_status wingbeat_counter_get_integer(wingbeat_counter counter, int64_t* value) {
  return guarded([&] { read(counter_attributes(), counter, value); });
}

wingbeat_status wingbeat_counter_get_real(wingbeat_counter counter, double* value) {
  return guarded([&] { read(counter_attributes(), counter, value); });
}
