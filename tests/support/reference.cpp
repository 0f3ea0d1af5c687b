#include "tests/support/reference.hpp"

#include <fftw3.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <mutex>
#include <numbers>
#include <utility>

#include "engine/common/error.hpp"
#include "tests/support/butterfly_reference.hpp"
#include "tests/support/circle_reference.hpp"
#include "tests/support/convolution_reference.hpp"
#include "tests/support/job_reference.hpp"
#include "tests/support/layout.hpp"
#include "tests/support/ntt_reference.hpp"
#include "tests/support/operators.hpp"
#include "tests/support/scalars.hpp"

namespace wingbeat::testing {
namespace {

using engine::Norm;
using engine::Problem;

template <class Real>
struct Fftw;

template <>
struct Fftw<double> {
  using Complex = fftw_complex;
  using Plan = fftw_plan;
  static constexpr auto init_threads = fftw_init_threads;
  static constexpr auto use_threads = fftw_plan_with_nthreads;
  static constexpr auto plan_complex = fftw_plan_guru64_dft;
  static constexpr auto plan_real = fftw_plan_guru64_r2r;
  static constexpr auto execute = fftw_execute;
  static constexpr auto destroy = fftw_destroy_plan;
};

template <>
struct Fftw<long double> {
  using Complex = fftwl_complex;
  using Plan = fftwl_plan;
  static constexpr auto init_threads = fftwl_init_threads;
  static constexpr auto use_threads = fftwl_plan_with_nthreads;
  static constexpr auto plan_complex = fftwl_plan_guru64_dft;
  static constexpr auto plan_real = fftwl_plan_guru64_r2r;
  static constexpr auto execute = fftwl_execute;
  static constexpr auto destroy = fftwl_destroy_plan;
};

// Only FFTW's execution is thread-safe. Each precision has a planner of its own.
template <class Real>
void plan_and_execute(size_t scalars, const std::function<typename Fftw<Real>::Plan()>& make_plan) {
  static std::mutex planner;
  std::unique_lock lock(planner);
  Fftw<Real>::init_threads();
  Fftw<Real>::use_threads(static_cast<int>(std::clamp<size_t>(scalars / kChunk, 1, core_count())));
  auto* const plan = make_plan();
  if (plan == nullptr) engine::fail(engine::Fault::internal, "FFTW made no plan for the reference");
  lock.unlock();
  Fftw<Real>::execute(plan);
  lock.lock();
  Fftw<Real>::destroy(plan);
}

// A packed array seen as [outer][length][inner], in scalars.
template <class Real>
class Lines {
 public:
  Lines(std::vector<Real>& values, int64_t length, int64_t inner)
      : values_(values),
        outer_(static_cast<int64_t>(values.size()) / (length * inner)),
        length_(length),
        inner_(inner) {}

  // Index i takes what was at `source(i)`, or zero if that is past the end.
  template <class Source>
  void rearrange(int64_t length, const Source& source) {
    std::vector<Real> result(outer_ * length * inner_);
    for (int64_t line = 0; line < outer_; ++line) {
      for (int64_t i = 0; i < length; ++i) {
        if (source(i) < length_) std::copy_n(at(line, source(i)), inner_, &result[(line * length + i) * inner_]);
      }
    }
    values_ = std::move(result);
    length_ = length;
  }

  void resize(int64_t length) {
    if (length != length_) rearrange(length, [](int64_t i) { return i; });
  }

  void rotate_left(int64_t steps) {
    rearrange(length_, [steps, length = length_](int64_t i) { return (i + steps) % length; });
  }

  // Adds zeros, or drops elements, between those that follow element 0 and those that wrap around to come before it.
  void resize_in_middle(int64_t length) {
    if (length == length_) return;
    const int64_t before = std::min(length, length_) / 2;
    rotate_left(length_ - before);
    resize(length);
    rotate_left(before);
  }

  int64_t length() const { return length_; }

  // Completes a half spectrum along the last axis.
  void mirror(int64_t length) {
    rearrange(length, [length](int64_t i) { return std::min(i, length - i); });
    for (int64_t line = 0; line < outer_; ++line) {
      for (int64_t i = length / 2 + 1; i < length; ++i) at(line, i)[1] *= -1;
    }
  }

  void multiply(int64_t index, Real factor) {
    for (int64_t line = 0; line < outer_; ++line) {
      std::for_each_n(at(line, index), inner_, [factor](Real& value) { value *= factor; });
    }
  }

  void transform_complex(int sign) {
    auto* const data = reinterpret_cast<typename Fftw<Real>::Complex*>(values_.data());
    const auto dimensions = fftw_dimensions(inner_ / 2);
    plan_and_execute<Real>(values_.size(), [&] {
      return Fftw<Real>::plan_complex(1, dimensions.data(), 2, &dimensions[1], data, data, sign, FFTW_ESTIMATE);
    });
  }

  void transform_real(fftw_r2r_kind kind) {
    Real* const data = values_.data();
    const auto dimensions = fftw_dimensions(inner_);
    plan_and_execute<Real>(values_.size(), [&] {
      return Fftw<Real>::plan_real(1, dimensions.data(), 2, &dimensions[1], data, data, &kind, FFTW_ESTIMATE);
    });
  }

 private:
  Real* at(int64_t line, int64_t index) { return &values_[(line * length_ + index) * inner_]; }

  std::array<fftw_iodim64, 3> fftw_dimensions(int64_t inner) const {
    return {{{length_, inner, inner}, {outer_, length_ * inner, length_ * inner}, {inner, 1, 1}}};
  }

  std::vector<Real>& values_;
  int64_t outer_;
  int64_t length_;
  int64_t inner_;
};

fftw_r2r_kind kind_of(const Problem& problem) {
  switch (via(problem)) {
    case Via::dct1:
      return FFTW_REDFT00;
    case Via::dct2:
    case Via::dct3:
      return (via(problem) == Via::dct2) != problem.inverse ? FFTW_REDFT10 : FFTW_REDFT01;
    case Via::dct4:
      return FFTW_REDFT11;
    case Via::dst1:
      return FFTW_RODFT00;
    case Via::dst2:
    case Via::dst3:
      return (via(problem) == Via::dst2) != problem.inverse ? FFTW_RODFT10 : FFTW_RODFT01;
    case Via::dht:
      return FFTW_DHT;
    default:
      return FFTW_RODFT11;
  }
}

bool is_fourier(const Problem& problem) { return via(problem) == Via::fft || via(problem) == Via::rfft; }

// SciPy makes these orthogonal by weighting their end points.
template <class Real>
void transform_trigonometric(const Problem& problem, Lines<Real>& lines, int64_t length) {
  const fftw_r2r_kind kind = kind_of(problem);
  const auto weigh = [&](fftw_r2r_kind first_only, fftw_r2r_kind last_only, Real factor) {
    if (problem.norm != Norm::ortho) return;
    if (kind == FFTW_REDFT00 || kind == first_only) lines.multiply(0, factor);
    if (kind == FFTW_REDFT00 || kind == last_only) lines.multiply(length - 1, factor);
  };
  weigh(FFTW_REDFT01, FFTW_RODFT01, std::numbers::sqrt2_v<Real>);
  lines.transform_real(kind);
  weigh(FFTW_REDFT10, FFTW_RODFT10, 1 / std::numbers::sqrt2_v<Real>);
}

template <class Real>
void transform_axis(const Problem& problem, size_t axis, Lines<Real> lines) {
  const int64_t length = padded_length(problem, axis);
  const bool halved = via(problem) == Via::rfft && axis + 1 == problem.axes.size();
  const bool has_negatives = (is_fourier(problem) || via(problem) == Via::dht) && !halved && !problem.keeps_first_bins;
  const auto resize = [&](bool is_spectrum, int64_t extent) {
    const bool is_band = is_spectrum ? has_negatives : problem.centered;
    is_band ? lines.resize_in_middle(extent) : lines.resize(extent);
  };
  if (halved && problem.inverse) lines.mirror(length);
  if (problem.pad) lines.resize(length);
  if (problem.centered) lines.rotate_left(lines.length() / 2);
  resize(problem.inverse, length);
  if (is_fourier(problem)) {
    lines.transform_complex(problem.inverse ? FFTW_BACKWARD : FFTW_FORWARD);
  } else {
    transform_trigonometric(problem, lines, length);
  }
  const int64_t kept = Layout(problem, engine::Side::output).transform[axis].extent;
  if (!problem.pad) resize(!problem.inverse, kept);
  if (problem.centered) lines.rotate_left(lines.length() - lines.length() / 2);
  lines.resize(kept);
}

template <class Real>
void conjugate(std::vector<Real>& pairs) {
  for (size_t i = 1; i < pairs.size(); i += 2) pairs[i] = -pairs[i];
}

template <class Real>
std::vector<Real> by_fftw(const Problem& problem, std::vector<Real> values) {
  const bool real = via(problem) == Via::rfft;
  if (real && !problem.inverse) Lines<Real>(values, 1, 1).resize(2);
  if (problem.conjugates && problem.inverse) conjugate(values);

  // The halved axis goes last, and taking real parts afterwards drops stray imaginary ones just as NumPy does.
  const std::vector<Dimension> input = Layout(problem, engine::Side::input).transform;
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    int64_t inner = is_fourier(problem) ? 2 : 1;
    for (size_t later = axis + 1; later < problem.axes.size(); ++later) inner *= input[later].extent;
    transform_axis(problem, axis, Lines<Real>(values, input[axis].extent, inner));
  }
  if (problem.conjugates && !problem.inverse) conjugate(values);
  if (real && problem.inverse) Lines<Real>(values, 2, 1).resize(1);
  return values;
}

}  // namespace

long double reference_scale(const Problem& problem) {
  if (engine::is_butterfly(problem) && via(problem) != Via::hadamard) return problem.scale;
  long double size = 1;
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    int64_t period = mixed_length(problem, axis);
    if (via(problem) == Via::dct1) --period;
    if (via(problem) == Via::dst1) ++period;
    const bool is_mirrored = via(problem) >= Via::dct1 && via(problem) <= Via::dst4;
    size *= static_cast<long double>(is_mirrored ? 2 * period : period);
  }
  if (problem.norm == Norm::ortho) return problem.scale / std::sqrt(size);
  return problem.norm == (problem.inverse ? Norm::backward : Norm::forward) ? problem.scale / size : problem.scale;
}

template <class Real>
std::vector<Real> reference(const Problem& problem, std::vector<Real> values) {
  if (values.empty()) return values;
  if (is_job(problem)) return job_reference(problem, std::move(values));
  if (convolution_of(problem)) return convolution_reference(problem, values, seeded_filters(problem));
  values = engine::is_butterfly(problem) ? butterfly_reference(problem, std::move(values))
                                         : by_fftw(problem, std::move(values));
  const auto scale = static_cast<Real>(reference_scale(problem));
  if (scale != 1) {
    for (Real& value : values) value *= scale;
  }
  return values;
}

std::vector<double> integer_reference(const Problem& problem, std::vector<double> values) {
  if (is_job(problem)) return integer_job_reference(problem, std::move(values));
  if (convolution_of(problem)) return integer_convolution_reference(problem, values, seeded_filters(problem));
  if (via(problem) == Via::ntt) return ntt_reference(problem, values);
  if (via(problem) == Via::circle) return circle_reference(problem, values);
  std::vector<uint64_t> words(values.size());
  std::transform(values.begin(), values.end(), words.begin(), word_in);
  return carried(butterfly_reference(problem, std::move(words)), problem.type);
}

template std::vector<double> reference(const Problem&, std::vector<double>);
template std::vector<long double> reference(const Problem&, std::vector<long double>);

}  // namespace wingbeat::testing
