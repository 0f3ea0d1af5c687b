#include "engine/runtime/tuning/tuning_file.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/common/input_limits.hpp"
#include "engine/files/files.hpp"
#include "engine/plan/schedule.hpp"
#include "engine/problem/validate.hpp"
#include "engine/runtime/tuning/flat_json.hpp"

namespace wingbeat::engine {
namespace {

constexpr const char* kFormat = "wingbeat-tuning";
constexpr int kVersion = 1;

// Every field but the architecture, which is spelled differently in the file.
template <class Entry, class Visit>
void for_each_field(Entry& tuning, const Visit& visit) {
  visit("problem", tuning.key.problem);
  visit("batch_class", tuning.key.batch_class);
  visit("device", tuning.device);
  visit("example", tuning.example);
  visit("mapping", tuning.mapping);
  visit("batch", tuning.batch);
  visit("seconds", tuning.seconds);
  visit("default_seconds", tuning.default_seconds);
  visit("candidates", tuning.candidates);
  visit("budget_seconds", tuning.budget_seconds);
  visit("measured_at", tuning.measured_at);
}

template <class Value>
void read_field(const FlatJson::Fields& entry, const char* name, Value& value) {
  if (!entry.contains(name)) reject("\"{}\" is missing", name);
  const JsonScalar& field = entry.at(name);
  if constexpr (std::is_same_v<Value, std::string>) {
    if (!field.is_string() || field.get_to(value).empty()) reject("\"{}\" must be text", name);
  } else if constexpr (std::is_integral_v<Value>) {
    if (!field.is_number_unsigned() || field.get_to(value) <= 0) reject("\"{}\" must be a whole number over 0", name);
  } else {
    if (!field.is_number() || field.get_to(value) <= 0) reject("\"{}\" must be a number over 0", name);
  }
}

Tuning read_entry(const FlatJson::Fields& entry) {
  Tuning tuning;
  for_each_field(tuning, [&](const char* name, auto& value) { read_field(entry, name, value); });
  std::string architecture;
  read_field(entry, "architecture", architecture);
  tuning.architecture = parse_architecture(architecture);
  if (tuning.batch > int64_t{1} << kLog2MaxElements) reject(R"("batch" is larger than any problem's)");
  parse_mapping(tuning.mapping);
  return tuning;
}

// A key holds the planner's view of moduli, layouts and batches, which another release need not share.
void renew_key(Tuning& tuning) {
  try {
    if (!names_content(tuning)) tuning.key = key_of(planning_form(parse_problem(tuning.example)));
  } catch (const Error& error) {
    if (error.fault() != Fault::bad_request) throw;  // Otherwise it is kept for a release that knows the problem.
  }
}

bool goes_before(const Tuning& a, const Tuning& b) {
  return place_of(a) != place_of(b) ? place_of(a) < place_of(b) : a.measured_at > b.measured_at;
}

FlatJson checked_file(const std::string& text) {
  FlatJson file = parse_flat_json(text);
  if (file.fields["format"] != JsonScalar(kFormat)) reject("it is not a tuning file");
  int64_t version = 0;
  read_field(file.fields, "version", version);
  if (version > kVersion) reject("it has version {}, and this Wingbeat reads up to {}: upgrade", version, kVersion);
  if (!file.entries) reject("it has no list of entries");
  return file;
}

}  // namespace

TuningFile parse_tuning_file(const std::string& text) {
  TuningFile contents;
  try {
    size_t number = 0;
    FlatJson file = checked_file(text);
    for (const FlatJson::Fields& entry : *file.entries) {
      try {
        ++number;
        contents.tunings.push_back(read_entry(entry));
      } catch (const Error& error) {
        contents.entry_faults.push_back(fmt::format("entry {}: {}", number, error.what()));
        contents.fault = contents.entry_faults.front();
      }
    }
    if (file.fields["planner"] != JsonScalar(planner_fingerprint()))
      std::for_each(contents.tunings.begin(), contents.tunings.end(), renew_key);
    // Results that were apart may now share a key, and the later one is to be found first.
    std::stable_sort(contents.tunings.begin(), contents.tunings.end(), goes_before);
  } catch (const Error& error) {
    if (contents.fault.empty()) contents.fault = error.what();
  }
  return contents;
}

void write_tuning_file(const std::filesystem::path& path, std::vector<Tuning> tunings) {
  std::sort(tunings.begin(), tunings.end(), goes_before);
  std::vector<OrderedFields> entries;
  for (const Tuning& tuning : tunings) {
    OrderedFields& entry = entries.emplace_back();
    for_each_field(tuning, [&](const char* name, const auto& value) { entry.emplace_back(name, value); });
    entry.emplace_back("architecture", fmt::format("sm_{}", tuning.architecture));
  }
  const std::string text =
      flat_json_text({{"format", kFormat}, {"version", kVersion}, {"planner", planner_fingerprint()}}, entries);
  if (text.size() > kMaxTuningBytes)
    reject("it would be over {} MiB, which is the limit: use a cache directory for each purpose",
           kMaxTuningBytes >> 20);
  files::write_file(path, {std::as_bytes(std::span(text))});
}

}  // namespace wingbeat::engine
