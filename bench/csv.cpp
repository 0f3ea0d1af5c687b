#include "bench/csv.hpp"

#include <algorithm>
#include <utility>

#include "engine/common/error.hpp"
#include "engine/files/files.hpp"
#include "engine/files/refuse.hpp"

namespace wingbeat::bench {
namespace {

using engine::reject;
using Fields = std::vector<std::string>;

std::string trimmed(const std::string& text) {
  const size_t first = text.find_first_not_of(" \t");
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

// RFC 4180, less blank lines and the spaces around fields.
std::vector<Fields> split_csv(std::string_view csv) {
  std::vector<Fields> records;
  Fields fields;
  std::string field;
  bool quoted = false;
  for (size_t i = 0; i <= csv.size(); ++i) {
    const char letter = i < csv.size() ? csv[i] : '\n';
    if (letter == '"' && quoted && csv.substr(i).starts_with("\"\"")) {
      field += csv[i++];
    } else if (letter == '"') {
      quoted = !quoted;
    } else if (quoted || (letter != ',' && letter != '\n')) {
      field += letter;
    } else {
      fields.push_back(trimmed(std::exchange(field, {})));
      if (letter == ',') continue;
      if (fields != Fields(fields.size())) records.push_back(fields);
      fields.clear();
    }
  }
  if (quoted) reject("row {} opens a quote that is never closed", records.size() + 1);
  return records;
}

std::string lowered(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return text;
}

}  // namespace

std::vector<CsvRow> read_csv(std::string_view csv) {
  const std::vector<Fields> records = split_csv(csv);
  Fields header = records.empty() ? Fields{} : records.front();
  std::transform(header.begin(), header.end(), header.begin(), lowered);
  if (std::count(header.begin(), header.end(), "problem") != 1) {
    reject("the first row must be a header with one column named 'problem'");
  }
  std::vector<CsvRow> rows(records.size() - 1);
  for (size_t i = 1; i < records.size(); ++i) {
    if (records[i].size() > header.size()) {
      reject("row {} has more fields than the header: put quotes around a field that holds a comma", i + 1);
    }
    for (size_t column = 0; column < records[i].size(); ++column)
      rows[i - 1].fields.emplace(header[column], records[i][column]);
  }
  return rows;
}

std::string read_text(const std::string& path) {
  constexpr size_t kMostBytes = size_t{1} << 30;
  try {
    return files::decode_text(files::InputFile(path).read_rest(kMostBytes));
  } catch (const files::Refusal& refusal) {
    reject("cannot read {}: {}", path, refusal.what());
  }
}

std::string csv_field(std::string_view text) {
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) return std::string(text);
  std::string field = "\"";
  for (const char letter : text) {
    if (letter == '"') field += '"';
    field += letter == '\n' ? ' ' : letter;
  }
  return field + '"';
}

}  // namespace wingbeat::bench
