#include "engine/operators/extents.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/transform.hpp"
#include "engine/problem/fusion.hpp"

namespace wingbeat::engine {
namespace {

int64_t length_step(int64_t whole) { return ceil_div(whole, 8); }

Side side_of(const Problem& problem, bool spectrum) { return spectrum != problem.inverse ? Side::output : Side::input; }

template <class AnyAxis>
auto& pruned_extent(AnyAxis& axis, bool spectrum) {
  return spectrum ? axis.modes : axis.samples;
}

bool is_halved(const Problem& problem, size_t axis) {
  const OperatorFacts& facts = transform_of(problem).facts;
  return facts.signal_is_complex != facts.spectrum_is_complex && axis + 1 == problem.axes.size();
}

// A cosine or sine transform's line is half of a period, so its bins are the positive frequencies alone.
bool has_negative_frequencies(const Problem& problem, size_t axis) {
  return transform_of(problem).facts.period_factor == 1 && !is_halved(problem, axis);
}

// Whether the side keeps both ends of the line, rather than its start.
bool keeps_band(const Problem& problem, size_t axis, Side side) {
  if (pruned_extent(problem.axes[axis], is_spectrum(problem, side)) == 0) return false;
  return problem.centered ||
         (is_spectrum(problem, side) && has_negative_frequencies(problem, axis) && !problem.keeps_first_bins);
}

void read_side(const Options& options, std::string_view name, bool spectrum, Problem& problem) {
  if (!options.contains(name)) return;
  if (problem.pad) reject("pad and {}= both set the sides' extents: drop pad, and make SHAPE the padded size", name);
  const std::vector<int64_t> extents = read_per_axis(options, name, problem);
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    const int64_t whole = whole_extent(problem, axis, side_of(problem, spectrum));
    if (extents[axis] < 1 || extents[axis] > whole) {
      reject("{}= has {} for axis {}, whose {} has {}: give 1 to {}{}", name, extents[axis], axis,
             spectrum ? "spectrum" : "signal", whole, whole, extents[axis] > whole ? ", or enlarge the shape" : "");
    }
    pruned_extent(problem.axes[axis], spectrum) = extents[axis] < whole ? extents[axis] : 0;
  }
}

}  // namespace

std::vector<int64_t> read_per_axis(const Options& options, std::string_view name, const Problem& problem) {
  std::vector<int64_t> values = parse_integers(options.at(name), 'x', fmt::format("{}=", name));
  if (values.size() != problem.axes.size()) {
    reject("{}= has {} length(s) and needs {}, one for each axis of the shape", name, values.size(),
           problem.axes.size());
  }
  return values;
}

void read_extents(const Options& options, Problem& problem) {
  const bool has_bins = options.contains(kBins.name);
  if (has_bins && options.contains(kModes.name)) reject("give modes= or bins=, not both");
  if (has_bins && problem.centered) reject("centered keeps the central bins, not the first: use modes= for bins=");
  read_side(options, kSamples.name, false, problem);
  read_side(options, has_bins ? kBins.name : kModes.name, true, problem);
  for (size_t axis = 0; has_bins && axis < problem.axes.size(); ++axis)
    problem.keeps_first_bins |= problem.axes[axis].modes != 0 && has_negative_frequencies(problem, axis);
}

std::string extents_text(const Problem& problem) {
  std::string text;
  for (const bool spectrum : {false, true}) {
    if (std::ranges::all_of(problem.axes, [&](const Axis& axis) { return pruned_extent(axis, spectrum) == 0; }))
      continue;
    std::vector<int64_t> extents(problem.axes.size());
    for (size_t axis = 0; axis < extents.size(); ++axis)
      extents[axis] = kept_extent(problem, axis, side_of(problem, spectrum));
    const Option& option = !spectrum ? kSamples : problem.keeps_first_bins ? kBins : kModes;
    text += fmt::format(" {}={}", option.name, fmt::join(extents, "x"));
  }
  return text;
}

bool is_pruned(const Problem& problem) {
  return std::ranges::any_of(problem.axes, [](const Axis& axis) { return is_pruned(axis); });
}

int64_t whole_extent(const Problem& problem, size_t axis, Side side) {
  if (!is_spectrum(problem, side)) return problem.axes[axis].length;
  const int64_t length = transform_length(problem, axis);
  return is_halved(problem, axis) ? length / 2 + 1 : length;
}

int64_t kept_extent(const Problem& problem, size_t axis, Side side) {
  const int64_t pruned = pruned_extent(problem.axes[axis], is_spectrum(problem, side));
  return pruned != 0 ? pruned : whole_extent(problem, axis, side);
}

std::optional<View> as_whole_line(const Problem& problem, size_t axis, Side side) {
  const int64_t kept = pruned_extent(problem.axes[axis], is_spectrum(problem, side));
  const int64_t length = transform_length(problem, axis);
  if (kept == 0) return problem.centered ? std::optional(View{View::Kind::centered, {length}}) : std::nullopt;
  if (keeps_band(problem, axis, side)) return View{View::Kind::band, {length, kept, problem.centered ? 1 : 0}};
  if (!problem.has_any_length) return View{View::Kind::zero_extended, {kept}};
  return zeros_after_argument(side == Side::input ? wb::kInputLength : wb::kOutputLength, kept,
                              whole_extent(problem, axis, side));
}

std::optional<LaunchLengths> with_any_extent(Problem& problem) {
  // Any steps but conversions count elements by the sides' extents.
  const Ends& ends = ends_of(problem);
  if (problem.axes.size() > 1 || !is_pruned(problem) || has_code(problem) || ends.window || ends.quantized)
    return std::nullopt;
  if (keeps_band(problem, 0, Side::input) || keeps_band(problem, 0, Side::output)) return std::nullopt;
  LaunchLengths lengths;
  for (const Side side : kSides) {
    int64_t& kept = pruned_extent(problem.axes[0], is_spectrum(problem, side));
    lengths.lengths.at(static_cast<size_t>(side)) = kept;
    lengths.has_view.at(static_cast<size_t>(side)) = kept != 0;
    kept = typical_length(kept, whole_extent(problem, 0, side));
  }
  problem.has_any_length = true;
  return lengths;
}

int64_t typical_length(int64_t length, int64_t whole) { return std::min(whole, round_up(length, length_step(whole))); }

View zeros_after_argument(wb::LaunchLength argument, int64_t typical, int64_t whole) {
  const int64_t step = length_step(whole);
  return {View::Kind::zero_extended, {argument, round_up(typical, step) - step, typical}};
}

}  // namespace wingbeat::engine
