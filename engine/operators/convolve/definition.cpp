#include "engine/operators/convolve/definition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/butterflies/definition.hpp"
#include "engine/operators/list.hpp"
#include "engine/operators/ntt/definition.hpp"
#include "engine/operators/ntt/presets.hpp"
#include "engine/problem/layout.hpp"
#include "engine/problem/names.hpp"
#include "engine/problem/validate.hpp"

namespace wingbeat::engine {
namespace {

constexpr std::array<std::string_view, 5> kModeNames{"cyclic", "full", "same", "valid", "causal"};

std::vector<int64_t> read_lengths(const Options& options, std::string_view name, const Problem& problem) {
  std::vector<int64_t> lengths = read_per_axis(options, name, problem);
  for (const int64_t length : lengths) {
    if (length < 1 || length > int64_t{1} << kLog2MaxLength) {
      reject("{}= has a length of {}: lengths run from 1 to 2^{}", name, length, kLog2MaxLength);
    }
  }
  return lengths;
}

// Only results that lack some of the filter's terms may be left out, so each segment still starts within its input.
std::vector<int64_t> read_left_out(const Options& options, std::string_view name, const Problem& problem) {
  if (!options.contains(name)) return std::vector<int64_t>(problem.axes.size());
  const Convolution& convolution = *convolution_of(problem);
  if (convolution.mode != ConvolutionMode::full) reject("{}= leaves out results of mode=full: give that mode", name);
  std::vector<int64_t> counts = read_per_axis(options, name, problem);
  for (size_t axis = 0; axis < counts.size(); ++axis) {
    if (counts[axis] < 0 || counts[axis] >= convolution.filter[axis])
      reject("{}= has {} for a filter of {}: give 0 to {}", name, counts[axis], convolution.filter[axis],
             convolution.filter[axis] - 1);
  }
  return counts;
}

std::string left_out_text(std::string_view name, const std::vector<int64_t>& counts) {
  return std::ranges::max(counts) == 0 ? "" : fmt::format(" {}={}", name, fmt::join(counts, "x"));
}

void check_filter(const Problem& problem) {
  const Convolution& convolution = *convolution_of(problem);
  const std::vector<int64_t> shape = lengths_of(problem.axes);
  const auto fits = [](const std::vector<int64_t>& inner, const std::vector<int64_t>& outer) {
    return std::equal(inner.begin(), inner.end(), outer.begin(), std::less_equal{});
  };
  if (convolution.mode == ConvolutionMode::cyclic && !fits(convolution.filter, shape)) {
    reject("a cyclic convolution's filter cannot be longer than its input: shorten filter=, or give mode=full");
  }
  if (convolution.mode == ConvolutionMode::valid && !fits(convolution.filter, shape) &&
      !fits(shape, convolution.filter)) {
    reject("mode=valid needs the input or the filter to be at least as long as the other along every axis");
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (kept_part(problem, axis).count < 1) reject("skip= and trim= leave no result along axis {}: lower them", axis);
  }
  if (is_standard_field(ntt_of(problem).field) && convolution.filter != shape) {
    reject("field={} multiplies two whole polynomials: leave filter= out", ntt_of(problem).field);
  }
}

void check_via(const Problem& problem) {
  const Convolution& convolution = *convolution_of(problem);
  if (convolution.mode != ConvolutionMode::cyclic) {
    if (is_butterfly(problem))
      reject("mode={} does not apply to via={}: leave it out", mode_name(problem), name_of(&transform_of(problem)));
    if (is_twisted(problem)) {
      reject("mode={} never wraps around, so negacyclic, coset= and a standard's ring do not apply to it",
             mode_name(problem));
    }
    if (problem.in_place) reject("inplace needs mode=cyclic: drop one of the two options");
  }
  if (convolution.prepares && (problem.in_place || convolution.filters > 1)) {
    reject("'prepare' takes neither inplace nor filters=: its batch is the filters");
  }
  if (convolution.prepares && ntt_of(problem).filter_is_signed)
    reject("the input of 'prepare' is the filters: use isigned");
  if (goes_by(problem, hadamard_operator()) && problem.type == Scalar::u64) {
    reject("via=hadamard cannot take u64, since dividing by the length needs more bits than 64: use u32 or f64");
  }
  if (!is_butterfly(problem)) return;
  int bits = 0;
  for (const Axis& axis : problem.axes) {
    if (!is_power_of_two(axis.length))
      reject("via={} needs power-of-two lengths, and {} is not one: extend the input with zeros",
             name_of(&transform_of(problem)), axis.length);
    bits += ceil_log2(axis.length);
  }
  if (goes_by(problem, hadamard_operator()) && problem.type == Scalar::u32 && bits > 32)
    reject("via=hadamard is exact in u32 for up to 2^32 elements, not 2^{}: use f64", bits);
}

}  // namespace

Segmentation segmentation(const Problem& problem, size_t axis) {
  const Convolution& convolution = *convolution_of(problem);
  const int64_t length = problem.axes[axis].length;
  const int64_t overlap = convolution.filter[axis] - 1;
  const int64_t segment = convolution.segment[axis];
  const bool is_cyclic = convolution.mode == ConvolutionMode::cyclic;
  if (is_cyclic && segment == length) return {.results = length, .hop = length, .is_direct = true};

  const KeptPart kept = kept_part(problem, axis);
  Segmentation parts{.results = kept.count, .hop = kept.count};
  // Where the first result's sum begins, counted backwards from the input's start.
  const int64_t lead = overlap - kept.first;
  if (is_cyclic || segment < whole_segment(problem, axis)) {
    parts.hop = std::min(segment - overlap, kept.count);
    parts.count = ceil_div(kept.count, parts.hop);
    parts.lead = lead;
  }
  parts.turn = convolution.correlates ? lead - parts.lead : kept.first + parts.lead;
  if (convolution.prepared.empty() || convolution.prepared[axis] == segment) return parts;
  Problem whole = problem;
  whole.own.edit<Convolution>().segment = convolution.prepared;
  const int64_t turn = segmentation(whole, axis).turn;
  parts.skipped = std::abs(std::exchange(parts.turn, turn) - turn);
  return parts;
}

bool is_right_angle(const Problem& problem, size_t axis) {
  return goes_by(problem, rfft_operator()) && axis + 1 == problem.axes.size() &&
         convolution_of(problem)->segment[axis] % 2 == 0 && !segmentation(problem, axis).is_direct;
}

std::optional<LaunchLengths> with_any_length(Problem& problem) {
  constexpr int64_t kLongest = int64_t{1} << 29;  // Positions have 32 bits, and run a segment past the end.
  constexpr int64_t kTypicalSegments = 64;
  if (problem.axes.size() > 1 || problem.fusion.ends || convolution_of(problem)->mode == ConvolutionMode::cyclic)
    return std::nullopt;
  const Segmentation parts = segmentation(problem, 0);
  const int64_t segment = convolution_of(problem)->segment[0];
  if (std::max({problem.axes[0].length, parts.count * segment, kTypicalSegments * segment}) > kLongest)
    return std::nullopt;
  const bool has_segments = convolves(problem) && parts.count > 1;
  const LaunchLengths lengths{{stored_extent(problem, 0, Side::input), parts.results, parts.turn},
                              {true, convolves(problem)},
                              has_segments ? parts.count : 0};
  auto& convolution = problem.own.edit<Convolution>();
  problem.has_any_length = true;
  if (has_segments) {
    problem.axes[0].length = kTypicalSegments * segment;
    return lengths;
  }
  const auto rounded = [&](int64_t length) {
    return convolves(problem) ? typical_length(length, segment) : (segment + 1) / 2;
  };
  const int64_t results = convolves(problem) ? rounded(parts.results) : segment;
  const bool is_like_causal = !convolves(problem) && parts.turn == 0 && convolution.filter[0] <= (segment + 1) / 2;
  problem.axes[0].length = rounded(problem.axes[0].length);
  convolution.filter[0] = std::abs(results - problem.axes[0].length) + 1;
  convolution.skipped = convolution.trimmed = {0};
  convolution.mode = results >= problem.axes[0].length ? ConvolutionMode::full : ConvolutionMode::valid;
  if (is_like_causal) {
    convolution.mode = ConvolutionMode::causal;
    convolution.filter[0] = problem.axes[0].length;
  }
  return lengths;
}

Problem filter_problem(const Problem& problem) {
  Problem filters = problem;
  auto& convolution = filters.own.edit<Convolution>();
  convolution.prepares = true;
  convolution.filters = 1;
  filters.in_place = filters.precision.is_instrumented = false;
  filters.fusion = {};
  filters.scale = 1;
  if (goes_by(problem, ntt_operator())) {
    auto& ntt = filters.own.edit<NttOptions>();
    ntt.scale = 1;
    ntt.scale_is_negative = false;
    ntt.input_is_signed = std::exchange(ntt.filter_is_signed, false);
  }
  const int64_t given = convolution_of(problem)->filters;
  const int64_t repeats = prepared_rows(problem) / given;
  filters.batch = repeats > 1 ? std::vector<Axis>{{repeats}, {given}} : std::vector<Axis>{{given}};
  filters = with_packed_strides(std::move(filters));
  if (repeats > 1) filters.batch[0].input_stride = 0;
  return filters;
}

int64_t prepared_rows(const Problem& problem) {
  return std::lcm(convolution_of(problem)->filters, std::max<int64_t>(1, std::ssize(ntt_of(problem).moduli)));
}

std::string_view mode_name(const Problem& problem) {
  return kModeNames.at(static_cast<size_t>(convolution_of(problem)->mode));
}

void read_convolution(const Options& options, Problem& problem) {
  auto& convolution = problem.own.edit<Convolution>();
  convolution.filter = options.contains("filter") ? read_lengths(options, "filter", problem) : lengths_of(problem.axes);
  if (options.contains("filters"))
    convolution.filters = parse_positive(options.at("filters"), "filters", "a count, like 3");
  if (convolution.filters > INT32_MAX) reject("filters={} is over the limit, 2^31 - 1", convolution.filters);
  if (options.contains("mode")) convolution.mode = parse_name<ConvolutionMode>(options.at("mode"), "mode", kModeNames);
  convolution.correlates = options.contains("correlate");
  convolution.prepares = options.contains("prepare");
  convolution.skipped = read_left_out(options, "skip", problem);
  convolution.trimmed = read_left_out(options, "trim", problem);
  check_filter(problem);
  check_via(problem);
  if (goes_by(problem, ntt_operator())) validate_moduli(problem);
  convolution.segment =
      options.contains("segment") ? read_lengths(options, "segment", problem) : default_segments(problem);
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) check_segment(problem, axis);
}

std::string convolution_text(const Problem& problem) {
  const Convolution& convolution = *convolution_of(problem);
  std::string text = fmt::format(" via={}", name_of(&transform_of(problem)));
  if (convolution.filter != lengths_of(problem.axes))
    text += fmt::format(" filter={}", fmt::join(convolution.filter, "x"));
  if (convolution.filters != 1) text += fmt::format(" filters={}", convolution.filters);
  if (convolution.mode != ConvolutionMode::cyclic) text += fmt::format(" mode={}", mode_name(problem));
  text += left_out_text("skip", convolution.skipped) + left_out_text("trim", convolution.trimmed);
  if (convolution.segment != default_segments(problem))
    text += fmt::format(" segment={}", fmt::join(convolution.segment, "x"));
  if (convolution.correlates) text += " correlate";
  if (convolution.prepares) text += " prepare";
  return text;
}

}  // namespace wingbeat::engine
