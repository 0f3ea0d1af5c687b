#include "tests/support/layout.hpp"

#include <bit>
#include <cstdlib>

#include "engine/operators/jobs/overlap_add.hpp"
#include "engine/problem/fusion.hpp"
#include "tests/support/job_reference.hpp"
#include "tests/support/operators.hpp"
#include "tests/support/scalars.hpp"

namespace wingbeat::testing {

using engine::Side;

int64_t padded_length(const engine::Problem& problem, size_t axis) {
  const int64_t length = problem.axes[axis].length;
  return (problem.pad ? static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(length))) : length) *
         ntt_of(problem).extend;
}

int64_t convolved_length(const engine::Problem& problem, size_t axis) {
  const int64_t length = problem.axes[axis].length;
  const int64_t taps = convolution_of(problem)->filter[axis];
  if (convolution_of(problem)->mode == engine::ConvolutionMode::full)
    return length + taps - 1 - convolution_of(problem)->skipped[axis] - convolution_of(problem)->trimmed[axis];
  return convolution_of(problem)->mode == engine::ConvolutionMode::valid ? std::abs(length - taps) + 1 : length;
}

Layout::Layout(const engine::Problem& problem, Side side) {
  check_has_reference(problem);
  const bool adds_frames = via(problem) == Via::overlap_add;
  const bool is_output = side == Side::output && !ends_of(problem).between;
  const bool spectrum = adds_frames ? !is_output : !convolution_of(problem) && is_output != problem.inverse;
  const bool halved = spectrum && (via(problem) == Via::rfft || adds_frames);
  const int64_t parts = halved || via(problem) == Via::fft ? 2 : limbs_in(problem.type);
  for (const engine::Axis& axis : problem.batch) batch.push_back({axis.length, axis.stride(side) * parts});
  for (size_t i = 0; i < problem.axes.size(); ++i) {
    const engine::Axis& axis = problem.axes[i];
    transform.push_back({spectrum ? padded_length(problem, i) : axis.length, axis.stride(side) * parts});
    if (convolution_of(problem) && side == Side::output) transform.back().extent = convolved_length(problem, i);
  }
  if (adds_frames && is_output) {
    transform[1].extent = problem.own.get<engine::OverlapAdd>().hop;
    transform[0].extent -= (problem.axes[1].length - 1) / transform[1].extent;
  }
  if (halved) transform.back().extent = transform.back().extent / 2 + 1;
  for (size_t i = 0; i < problem.axes.size(); ++i) {
    if (const int64_t kept = spectrum ? problem.axes[i].modes : problem.axes[i].samples) transform[i].extent = kept;
  }
  if (parts > 1) transform.push_back({parts, 1});

  const auto include = [&](const Dimension& dimension, int64_t& count) {
    count *= dimension.extent;
    (dimension.stride < 0 ? lowest : end) += (dimension.extent - 1) * dimension.stride;
  };
  for (const Dimension& dimension : batch) include(dimension, transforms);
  for (const Dimension& dimension : transform) include(dimension, scalars_per_transform);
  if (transforms == 0) lowest = end = 0;
}

}  // namespace wingbeat::testing
