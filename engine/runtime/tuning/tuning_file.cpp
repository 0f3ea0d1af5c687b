// The format of tuning files, which docs/tuning.md describes.
#include "engine/runtime/tuning/results.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "engine/common/error.hpp"
#include "engine/common/input_limits.hpp"
#include "engine/files/files.hpp"
#include "engine/operators/planning.hpp"

namespace wingbeat::engine {
namespace {

constexpr const char* kFormat = "wingbeat-tuning";
constexpr int kVersion = 1;

using Json = nlohmann::json;

// nlohmann's destructor allocates unless a container is empty, which would end a process that is out of memory.
template <class Value>
struct JsonTree {
  Value root = Value::object();
  ~JsonTree() { empty(root); }

  static void empty(Value& value) {
    if (!value.is_structured()) return;
    for (Value& part : value) empty(part);
    value.clear();
  }
};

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
void read_field(const Json& entry, const char* name, Value& value) {
  if (!entry.contains(name)) reject("\"{}\" is missing", name);
  const Json& field = entry.at(name);
  if constexpr (std::is_same_v<Value, std::string>) {
    if (!field.is_string() || field.get_to(value).empty()) reject("\"{}\" must be text", name);
  } else if constexpr (std::is_integral_v<Value>) {
    if (!field.is_number_unsigned() || field.get_to(value) <= 0) reject("\"{}\" must be a whole number over 0", name);
  } else {
    if (!field.is_number() || field.get_to(value) <= 0) reject("\"{}\" must be a number over 0", name);
  }
}

Tuning read_entry(const Json& entry) {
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
  // If this release rejects the problem, the old key stays for one that accepts it.
  if (!names_content(tuning)) rejection_of([&] { tuning.key = key_of(planning_form(parse_problem(tuning.example))); });
}

bool goes_before(const Tuning& a, const Tuning& b) {
  return place_of(a) != place_of(b) ? place_of(a) < place_of(b) : a.measured_at > b.measured_at;
}

bool has_text(const Json& object, const char* name, const char* text) {
  return object.contains(name) && object.at(name) == Json(text);
}

void check_entry_count(size_t count) {
  if (count > kMaxTuningEntries) reject("it has over {} entries, which is the limit", kMaxTuningEntries);
}

void parse_checked(const std::string& text, Json& file) {
  size_t entries = 0;
  const auto check_limits = [&](int depth, Json::parse_event_t event, const Json&) {
    if (event != Json::parse_event_t::object_start && event != Json::parse_event_t::array_start) return false;
    if (depth >= kMaxTuningDepth) reject("it is nested too deeply");
    if (depth == 2) check_entry_count(++entries);
    return false;
  };
  try {
    // The first pass keeps nothing, so that no tree is built for a file that is past the limits.
    const Json discarded = Json::parse(text, check_limits);
    std::istringstream stream(text);
    stream >> file;
  } catch (const Json::exception& error) {
    reject("{:.300}", error.what());  // It quotes the last token whole.
  }
  if (!has_text(file, "format", kFormat)) reject("it is not a tuning file");
  int64_t version = 0;
  read_field(file, "version", version);
  if (version > kVersion) reject("it has version {}, and this Wingbeat reads up to {}: upgrade", version, kVersion);
  if (!file["entries"].is_array()) reject("it has no list of entries");
  check_entry_count(file["entries"].size());
}

}  // namespace

TuningFile parse_tuning_file(const std::string& text) {
  TuningFile contents;
  try {
    size_t number = 0;
    JsonTree<Json> file;
    parse_checked(files::decode_text(text), file.root);
    for (const Json& entry : file.root["entries"]) {
      try {
        ++number;
        contents.tunings.push_back(read_entry(entry));
      } catch (const Error& error) {
        contents.entry_faults.push_back(fmt::format("entry {}: {}", number, error.what()));
        contents.fault = contents.entry_faults.front();
      }
    }
    if (!has_text(file.root, "planner", planner_fingerprint()))
      std::for_each(contents.tunings.begin(), contents.tunings.end(), renew_key);
    // Results that were apart may now share a key, and the later one is to be found first.
    std::stable_sort(contents.tunings.begin(), contents.tunings.end(), goes_before);
  } catch (const std::runtime_error& error) {
    if (contents.fault.empty()) contents.fault = error.what();
  }
  return contents;
}

void write_tuning_file(const std::filesystem::path& path, std::vector<Tuning> tunings) {
  std::sort(tunings.begin(), tunings.end(), goes_before);
  using OrderedJson = nlohmann::ordered_json;
  JsonTree<OrderedJson> file;
  file.root["format"] = kFormat;
  file.root["version"] = kVersion;
  file.root["planner"] = planner_fingerprint();
  OrderedJson& entries = file.root["entries"] = OrderedJson::array();
  for (const Tuning& tuning : tunings) {
    entries.push_back(OrderedJson::object());
    for_each_field(tuning, [&](const char* name, const auto& value) { entries.back()[name] = value; });
    entries.back()["architecture"] = fmt::format("sm_{}", tuning.architecture);
  }
  const std::string text = file.root.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
  if (text.size() > kMaxTuningBytes)
    reject("it would be over {} MiB, which is the limit: use a cache directory for each purpose",
           kMaxTuningBytes >> 20);
  files::write_file(path, {std::as_bytes(std::span(text))});
}

}  // namespace wingbeat::engine
