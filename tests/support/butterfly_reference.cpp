#include "tests/support/butterfly_reference.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>
#include <span>
#include <type_traits>

#include "tests/support/layout.hpp"
#include "tests/support/operators.hpp"
#include "tests/support/scalars.hpp"

namespace wingbeat::testing {
namespace {

using engine::Problem;
using engine::Scalar;
using Matrix = std::array<long double, 4>;

constexpr size_t kLongestDense = 32;

int log2_of(size_t power) { return std::countr_zero(power); }

// `bit` counts through the flattened index.
Matrix matrix_at(const Problem& problem, int bit) {
  const long double sign = problem.inverse ? -1 : 1;
  if (via(problem) == Via::hadamard) return {1, 1, 1, -1};
  if (via(problem) == Via::subset_zeta) return {1, 0, sign, 1};
  if (via(problem) == Via::superset_zeta) return {1, sign, 0, 1};
  const auto [a, b, c, d] = butterflies_of(problem).matrices.at(butterflies_of(problem).matrices.size() == 1 ? 0 : bit);
  if (!problem.inverse) return {a, b, c, d};
  const long double determinant = 1.0L * a * d - 1.0L * b * c;
  return {d / determinant, -b / determinant, -c / determinant, a / determinant};
}

// The entry of the dense matrix of `bits` index bits that takes input j to output k.
long double entry_at(const Problem& problem, int first_bit, int bits, size_t k, size_t j) {
  const auto parity = [](size_t set) { return std::popcount(set) % 2 == 0 ? 1 : -1; };
  if (via(problem) == Via::hadamard) return parity(j & k);
  if (via(problem) != Via::structured) {
    const bool counts = (j & k) == (via(problem) == Via::subset_zeta ? j : k);
    return counts ? (problem.inverse ? parity(j ^ k) : 1) : 0;
  }
  long double product = 1;
  for (int bit = 0; bit < bits; ++bit)
    product *= matrix_at(problem, first_bit + bit)[2 * (k >> bit & 1) + (j >> bit & 1)];
  return product;
}

template <class Number>
Number as(long double entry) {
  if constexpr (std::is_integral_v<Number>) return static_cast<Number>(static_cast<int64_t>(entry));
  return static_cast<Number>(entry);
}

// Multiplies along an index of `order` values, which are `stride` apart.
template <class Number, class Entry>
void multiply_densely(std::span<Number> line, size_t order, size_t stride, const Entry& entry) {
  const std::vector<Number> before(line.begin(), line.end());
  std::fill(line.begin(), line.end(), 0);
  for (size_t k = 0; k < order; ++k) {
    for (size_t j = 0; j < order; ++j) {
      const auto factor = as<Number>(entry(k, j));
      for (size_t first = 0; first < line.size(); first += order * stride) {
        for (size_t i = first; i < first + stride; ++i) line[i + k * stride] += factor * before[i + j * stride];
      }
    }
  }
}

// `combine(a, u, b, v)` stands for a * u + b * v.
template <class Number, class Combine>
void apply_stages(const Problem& problem, std::span<Number> line, int first_bit, int bits, const Combine& combine) {
  for (int bit = 0; bit < bits; ++bit) {
    const Matrix wide = matrix_at(problem, first_bit + bit);
    const std::array matrix{as<Number>(wide[0]), as<Number>(wide[1]), as<Number>(wide[2]), as<Number>(wide[3])};
    const size_t step = size_t{1} << bit;
    for (size_t i = 0; i < line.size(); i = (i + step + 1) & ~step) {
      const Number u = line[i];
      const Number v = line[i + step];
      line[i] = combine(matrix[0], u, matrix[1], v);
      line[i + step] = combine(matrix[2], u, matrix[3], v);
    }
  }
}

engine::SignMatrix base_for(const Problem& problem, int64_t length) {
  const engine::Base& base = butterflies_of(problem).base;
  if (via(problem) != Via::hadamard) return {};
  if (base.order == 0 || length % base.order != 0 || !std::has_single_bit(static_cast<size_t>(length / base.order))) {
    return engine::built_in_base(engine::smallest_base_order(length));
  }
  return base.matrix ? *base.matrix : engine::built_in_base(base.order);
}

// Calls `make_work(mixed length, first bit)` for each axis, last first, and gives what that returns each padded line.
template <class Number, class MakeWork>
std::vector<Number> along_axes(const Problem& problem, std::vector<Number> values, const MakeWork& make_work) {
  size_t inner = 1;
  int first_bit = 0;
  for (size_t axis = problem.axes.size(); axis-- > 0;) {
    const size_t padded = padded_length(problem, axis);
    const size_t from = problem.inverse ? padded : problem.axes[axis].length;
    const size_t to = problem.inverse ? problem.axes[axis].length : padded;
    const auto work = make_work(static_cast<size_t>(mixed_length(problem, axis)), first_bit);
    std::vector<Number> result(values.size() / from * to);
    for (size_t number = 0; number < values.size() / from; ++number) {
      const size_t outer = number / inner;
      std::vector<Number> line(padded);
      for (size_t i = 0; i < from; ++i) line[i] = values[(outer * from + i) * inner + number % inner];
      work(std::span(line));
      for (size_t i = 0; i < to; ++i) result[(outer * to + i) * inner + number % inner] = line[i];
    }
    values = std::move(result);
    inner *= to;
    first_bit += log2_of(padded);
  }
  return values;
}

double fused(Scalar compute, double a, double u, double b, double v) {
  const double factor = rounded(compute, a);
  const double product = rounded(compute, rounded(compute, b) * v);
  if (compute != Scalar::f32) return rounded(compute, std::fma(factor, u, product));
  return std::fma(static_cast<float>(factor), static_cast<float>(u), static_cast<float>(product));
}

using Complex = std::complex<double>;

std::vector<Complex> staged_dft(const Problem& problem, const std::vector<Complex>& line) {
  const size_t half = line.size() / 2;
  if (half == 0) return line;
  std::array<std::vector<Complex>, 2> parts;
  for (size_t j = 0; j < line.size(); ++j) parts.at(j % 2).push_back(line[j]);
  for (std::vector<Complex>& part : parts) part = staged_dft(problem, part);
  const auto sum = [&](double a, double b) { return rounded(problem.type, rounded(problem.compute, a + b)); };
  std::vector<Complex> bins(line.size());
  for (size_t k = 0; k < half; ++k) {
    const long double angle = std::numbers::pi_v<long double> * k / half;
    const double cosine = 2 * k == half ? 0 : static_cast<double>(std::cos(angle));
    const double sine = static_cast<double>(std::sin(angle)) * (problem.inverse ? 1 : -1);
    const Complex u = parts[0][k];
    const Complex v = parts[1][k];
    const Complex turned{fused(problem.compute, -sine, v.imag(), cosine, v.real()),
                         fused(problem.compute, sine, v.real(), cosine, v.imag())};
    bins[k] = {sum(u.real(), turned.real()), sum(u.imag(), turned.imag())};
    bins[k + half] = {sum(u.real(), -turned.real()), sum(u.imag(), -turned.imag())};
  }
  return bins;
}

std::vector<double> staged_fft(const Problem& problem, const std::vector<double>& scalars) {
  std::vector<Complex> values(scalars.size() / 2);
  for (size_t i = 0; i < values.size(); ++i) values[i] = {scalars[2 * i], scalars[2 * i + 1]};
  values = along_axes(problem, std::move(values), [&](size_t length, int /*first_bit*/) {
    return [&problem, shift = static_cast<ptrdiff_t>(problem.centered ? length / 2 : 0)](std::span<Complex> line) {
      std::rotate(line.begin(), line.begin() + shift, line.end());
      const std::vector<Complex> bins = staged_dft(problem, {line.begin(), line.end()});
      std::rotate_copy(bins.begin(), bins.begin() + shift, bins.end(), line.begin());
    };
  });
  std::vector<double> result;
  for (const Complex& value : values) result.insert(result.end(), {value.real(), value.imag()});
  return result;
}

}  // namespace

int64_t mixed_length(const Problem& problem, size_t axis) {
  return axis + 1 == problem.axes.size() && butterflies_of(problem).block > 0 ? butterflies_of(problem).block
                                                                              : padded_length(problem, axis);
}

template <class Number>
std::vector<Number> butterfly_reference(const Problem& problem, std::vector<Number> values) {
  return along_axes(problem, std::move(values), [&](size_t length, int first_bit) {
    return [&problem, length, first_bit, base = base_for(problem, length)](std::span<Number> line) {
      const size_t power = length / base.order;
      const int bits = log2_of(power);
      if (power <= kLongestDense) {
        multiply_densely(line, power, 1, [&](size_t k, size_t j) { return entry_at(problem, first_bit, bits, k, j); });
      } else {
        apply_stages(problem, line, first_bit, bits,
                     [](Number a, Number u, Number b, Number v) { return a * u + b * v; });
      }
      if (base.order == 1) return;
      multiply_densely(line, base.order, power, [&](int k, int j) {
        return butterflies_of(problem).transposed == problem.inverse ? base.at(k, j) : base.at(j, k);
      });
    };
  });
}

std::vector<double> staged_reference(const Problem& problem, std::vector<double> values) {
  if (via(problem) == Via::fft) return staged_fft(problem, values);
  const auto combine = [&](double a, double u, double b, double v) {
    const double sum = fused(problem.compute, a, u, b, v);
    // A double reaches a 16-bit type by way of f32.
    return problem.type == Scalar::f64 ? sum : rounded(problem.type, static_cast<float>(sum));
  };
  return along_axes(problem, std::move(values), [&](size_t length, int first_bit) {
    return [&, length, first_bit](std::span<double> line) {
      apply_stages(problem, line, first_bit, log2_of(length), combine);
    };
  });
}

template std::vector<double> butterfly_reference(const Problem&, std::vector<double>);
template std::vector<long double> butterfly_reference(const Problem&, std::vector<long double>);
template std::vector<uint64_t> butterfly_reference(const Problem&, std::vector<uint64_t>);

}  // namespace wingbeat::testing
