#include "engine/problem/precision.hpp"

#include "engine/common/error.hpp"
#include "engine/problem/geometry.hpp"
#include "engine/problem/names.hpp"
#include "engine/problem/words.hpp"

namespace wingbeat::engine {

void read_precision(const Options& options, Problem& problem) {
  for (const std::string_view name : {"accuracy", "widths", "instrument"}) {
    if (options.contains(name)) reject("option '{}' is not implemented in this version: leave it out", name);
  }
  problem.compute = default_compute(problem.type);
  if (!options.contains("compute")) return;
  const std::string_view text = options.at("compute");
  const bool emulated = text.starts_with('e') && text.find('m') != std::string_view::npos;
  if (emulated) reject("compute= {}, an emulated float, is not implemented in this version", shown(text));
  problem.compute = parse_name<Scalar>(text, "compute= type", kDataTypeNames);
}

void validate_precision(const Problem& problem) {
  if (problem.type >= Scalar::f32x2) reject("type '{}' is not implemented in this version", name_of(problem.type));
}

std::string precision_text(const Problem& problem) {
  return problem.compute == default_compute(problem.type) ? "" : fmt::format(" compute={}", name_of(problem.compute));
}

}  // namespace wingbeat::engine
