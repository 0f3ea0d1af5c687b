#include "tests/precision/multiprecision.hpp"

#include "tests/support/operators.hpp"

#include <bit>
#include <cmath>
#include <functional>

namespace wingbeat::testing {
namespace {

using engine::Side;

struct BigComplex {
  Big re;
  Big im;

  BigComplex operator+(const BigComplex& b) const { return {re + b.re, im + b.im}; }
  BigComplex operator-(const BigComplex& b) const { return {re - b.re, im - b.im}; }
  BigComplex operator*(const BigComplex& b) const { return {re * b.re - im * b.im, re * b.im + im * b.re}; }
};

using BigLine = std::vector<BigComplex>;

// exp(sign 2 pi i k / order) for each k.
BigLine big_roots(size_t order, int sign) {
  Big pi;
  mpfr_const_pi(pi.get(), MPFR_RNDN);
  BigLine roots(order, {1, 0});
  BigComplex step;
  mpfr_sin_cos(step.im.get(), step.re.get(), (pi * (2.0 * sign) / double(order)).get(), MPFR_RNDN);
  for (size_t k = 1; k < order; ++k) roots[k] = roots[k - 1] * step;
  return roots;
}

BigLine by_matrix(const BigLine& x, const std::function<BigComplex(size_t k, size_t j)>& entry) {
  BigLine y(x.size());
  for (size_t k = 0; k < x.size(); ++k) {
    for (size_t j = 0; j < x.size(); ++j) y[k] = y[k] + entry(k, j) * x[j];
  }
  return y;
}

BigLine big_dft(const BigLine& x, const BigLine& roots) {
  const size_t n = x.size();
  const size_t step = roots.size() / n;
  if (n == 1) return x;
  if (n % 2 != 0) return by_matrix(x, [&](size_t k, size_t j) { return roots[j * k % n * step]; });
  BigLine halves[2];
  for (size_t j = 0; j < n; ++j) halves[j % 2].push_back(x[j]);
  for (BigLine& half : halves) half = big_dft(half, roots);
  BigLine y(n);
  for (size_t k = 0; k < n / 2; ++k) {
    const BigComplex turned = halves[1][k] * roots[k * step];
    y[k] = halves[0][k] + turned;
    y[k + n / 2] = halves[0][k] - turned;
  }
  return y;
}

// FFTW's definitions: 2 cos or 2 sin of pi (j + a)(k + b) / m, with the ends that lie on a mirror counted once.
BigLine trigonometric(const engine::Problem& problem, const BigLine& x) {
  const bool is_sine = via(problem) >= Via::dst1;
  const int type = 1 + static_cast<int>(via(problem)) - static_cast<int>(is_sine ? Via::dst1 : Via::dct1);
  const size_t n = x.size();
  const size_t m = type > 1 ? n : is_sine ? n + 1 : n - 1;
  const size_t whole = is_sine ? 2 : 0;
  const BigLine roots = big_roots(8 * m, 1);
  const Big half_root = sqrt(Big(0.5));
  return by_matrix(x, [&](size_t k, size_t j) {
    const size_t twice_j = 2 * j + (type % 2 == 0 ? 1 : whole);
    const BigComplex& root = roots[twice_j * (2 * k + (type > 2 ? 1 : whole)) % roots.size()];
    Big entry = (is_sine ? root.im : root.re) * (twice_j % (2 * m) == 0 ? 1 : 2);
    if (problem.norm == engine::Norm::ortho) entry = entry / sqrt(Big(2.0 * double(n))) * (k == 0 ? half_root : 1);
    return BigComplex{entry, 0};
  });
}

Big butterfly_entry(const engine::Problem& problem, const engine::SignMatrix& base, size_t k, size_t j) {
  const auto low = static_cast<size_t>(problem.axes[0].length / base.order);
  if (via(problem) == Via::hadamard)
    return base.at(int(k / low), int(j / low)) * (std::popcount(k & j & (low - 1)) % 2 == 0 ? 1 : -1);
  if (via(problem) != Via::structured) {
    const bool is_related = (k & j) == (via(problem) == Via::subset_zeta ? j : k);
    return !is_related ? 0 : problem.inverse && std::popcount(k ^ j) % 2 != 0 ? -1 : 1;
  }
  const auto [a, b, c, d] = butterflies_of(problem).matrices[0];
  const Big determinant = Big(a) * d - Big(b) * c;
  const BigValues matrix = problem.inverse
                               ? BigValues{d / determinant, -b / determinant, -c / determinant, a / determinant}
                               : BigValues{a, b, c, d};
  Big entry = 1;
  for (size_t bit = 1; bit < low; bit *= 2) entry = entry * matrix[((k & bit) != 0 ? 2 : 0) + ((j & bit) != 0 ? 1 : 0)];
  return entry;
}

BigLine unscaled(const engine::Problem& problem, BigLine x, const BigLine& filter) {
  const auto n = static_cast<size_t>(problem.axes[0].length);
  if (convolution_of(problem))
    return by_matrix(
        x, [&](size_t k, size_t j) { return filter[via(problem) == Via::hadamard ? k ^ j : (n + k - j) % n]; });
  if (engine::is_butterfly(problem)) {
    const engine::SignMatrix base = engine::base_matrix(problem, 0);
    return by_matrix(x, [&](size_t k, size_t j) { return BigComplex{butterfly_entry(problem, base, k, j), 0}; });
  }
  if (via(problem) != Via::fft && via(problem) != Via::rfft) return trigonometric(problem, x);
  for (size_t k = x.size(); k < n; ++k) x.push_back({x[n - k].re, 0 - x[n - k].im});
  return big_dft(x, big_roots(n, problem.inverse ? 1 : -1));
}

Big big_scale(const engine::Problem& problem) {
  const bool is_normed = via(problem) == Via::fft || via(problem) == Via::rfft || via(problem) == Via::hadamard;
  const Big length = double(problem.axes[0].length);
  if (!is_normed || convolution_of(problem)) return problem.scale;
  if (problem.norm == engine::Norm::ortho) return problem.scale / sqrt(length);
  const bool divides = problem.norm == (problem.inverse ? engine::Norm::backward : engine::Norm::forward);
  return problem.scale / (divides ? length : 1);
}

BigLine line_at(const engine::Problem& problem, const BigValues& values, size_t row) {
  const size_t parts = engine::is_complex(problem, Side::input) ? 2 : 1;
  BigLine line(values.empty() ? 0 : engine::stored_extent(problem, 0, Side::input));
  for (size_t j = 0; j < line.size(); ++j) {
    const size_t at = (row * line.size() + j) * parts;
    line[j] = {values[at], parts == 2 ? values[at + 1] : 0};
  }
  return line;
}

}  // namespace

BigValues exact_output(const engine::Problem& problem, const BigValues& input, const BigValues& filter) {
  const Big scale = big_scale(problem);
  BigValues output;
  for (int64_t row = 0; row < engine::transform_count(problem); ++row) {
    const BigLine line = unscaled(problem, line_at(problem, input, row), line_at(problem, filter, 0));
    for (int64_t k = 0; k < engine::stored_extent(problem, 0, Side::output); ++k) {
      output.push_back(line[k].re * scale);
      if (engine::is_complex(problem, Side::output)) output.push_back(line[k].im * scale);
    }
  }
  return output;
}

double relative_error(const BigValues& values, const BigValues& exact) {
  if (values.size() != exact.size()) return NAN;
  Big errors;
  Big squares;
  for (size_t i = 0; i < exact.size(); ++i) {
    const Big error = values[i] - exact[i];
    errors = errors + error * error;
    squares = squares + exact[i] * exact[i];
  }
  return sqrt(errors / squares).rounded();
}

}  // namespace wingbeat::testing
