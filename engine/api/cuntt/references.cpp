// The CPU references and the number theory. They are written to be read, and share nothing with the kernels.
#include <bit>
#include <complex>
#include <numbers>
#include <utility>

#include "cuntt/butterfly.hpp"
#include "cuntt/ntt.hpp"
#include "engine/api/cuntt/design.hpp"
#include "engine/math/prime_field.hpp"

namespace cuntt {
namespace {

using detail::with_standard_errors;
__extension__ using DoubleWord = unsigned __int128;

uint32_t log_of_length(size_t length) {
  if (!std::has_single_bit(length)) {
    throw std::invalid_argument(fmt::format("the vector has {} values, and needs a power of two", length));
  }
  return std::countr_zero(length);
}

// Calls `butterfly(u, v, stage, position)` on each pair of each stage. The position counts within half a span.
template <class Value, class Butterfly>
void for_each_pair(std::vector<Value>& values, const Butterfly& butterfly) {
  const uint32_t log_n = log_of_length(values.size());
  for (uint32_t stage = 0; stage < log_n; ++stage) {
    const size_t half = size_t{1} << stage;
    for (size_t i = 0; i < values.size(); ++i) {
      if ((i & half) == 0) butterfly(values[i], values[i + half], stage, i & (half - 1));
    }
  }
}

template <class Value>
void reverse_bits(std::vector<Value>& values) {
  const uint32_t log_n = log_of_length(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    size_t reversed = 0;
    for (uint32_t bit = 0; bit < log_n; ++bit) reversed = reversed << 1 | (i >> bit & 1);
    if (i < reversed) std::swap(values[i], values[reversed]);
  }
}

template <class Real>
void fwht(std::vector<Real>& values, bool divides) {
  for_each_pair(values, [](Real& u, Real& v, uint32_t, size_t) { v = std::exchange(u, u + v) - v; });
  if (!divides) return;
  for (Real& value : values) value /= static_cast<Real>(values.size());
}

template <class Complex>
void fft(std::vector<Complex>& values, bool inverse, bool divides) {
  using Wide = std::complex<double>;
  std::vector<Wide> wide;
  wide.reserve(values.size());
  for (const Complex& value : values) wide.emplace_back(value.real, value.imag);
  reverse_bits(wide);
  const auto length = static_cast<double>(values.size());
  std::vector<Wide> roots(values.size() / 2);
  for (size_t k = 0; k < roots.size(); ++k) {
    roots[k] = std::polar(1.0, (inverse ? 2 : -2) * std::numbers::pi * static_cast<double>(k) / length);
  }
  for_each_pair(wide, [&](Wide& u, Wide& v, uint32_t stage, size_t position) {
    const Wide turned = v * roots[position * (roots.size() >> stage)];
    v = std::exchange(u, u + turned) - turned;
  });
  for (size_t i = 0; i < values.size(); ++i) {
    const Wide result = divides ? wide[i] / length : wide[i];
    values[i].real = result.real();
    values[i].imag = result.imag();
  }
}

ButterflyMatrix2x2 inverted(const ButterflyMatrix2x2& m) {
  const double determinant = m.m00 * m.m11 - m.m01 * m.m10;
  if (determinant == 0) throw std::invalid_argument("a stage matrix is singular, so the transform has no inverse");
  return {m.m11 / determinant, -m.m01 / determinant, -m.m10 / determinant, m.m00 / determinant};
}

// Stages act on different index bits, so they commute, and the inverse need not run them backwards.
template <class Real>
void structured(std::vector<Real>& values, std::vector<ButterflyMatrix2x2> matrices, bool inverse) {
  with_standard_errors([&] { detail::check_matrices(matrices, log_of_length(values.size())); });
  for (ButterflyMatrix2x2& matrix : matrices) matrix = inverse ? inverted(matrix) : matrix;
  for_each_pair(values, [&](Real& u, Real& v, uint32_t stage, size_t) {
    const ButterflyMatrix2x2& m = matrices[stage % matrices.size()];
    const auto first = static_cast<Real>(m.m00 * u + m.m01 * v);
    v = static_cast<Real>(m.m10 * u + m.m11 * v);
    u = first;
  });
}

uint64_t multiply(uint64_t a, uint64_t b, uint64_t modulus) { return DoubleWord{a} * b % modulus; }

}  // namespace

void reference_fwht(std::vector<float>& values, bool inverse, bool normalize_inverse) {
  fwht(values, inverse && normalize_inverse);
}

void reference_fwht(std::vector<double>& values, bool inverse, bool normalize_inverse) {
  fwht(values, inverse && normalize_inverse);
}

void reference_fft(std::vector<Complex32>& values, bool inverse, bool normalize_inverse) {
  fft(values, inverse, inverse && normalize_inverse);
}

void reference_fft(std::vector<Complex64>& values, bool inverse, bool normalize_inverse) {
  fft(values, inverse, inverse && normalize_inverse);
}

void reference_subset_zeta(std::vector<uint32_t>& values, bool inverse) {
  for_each_pair(values, [&](uint32_t u, uint32_t& v, uint32_t, size_t) { v = inverse ? v - u : v + u; });
}

void reference_superset_zeta(std::vector<uint32_t>& values, bool inverse) {
  for_each_pair(values, [&](uint32_t& u, uint32_t v, uint32_t, size_t) { u = inverse ? u - v : u + v; });
}

void reference_xor_zeta(std::vector<uint32_t>& values, bool inverse) { reference_subset_zeta(values, inverse); }

void reference_structured_2x2(std::vector<float>& values, const std::vector<ButterflyMatrix2x2>& matrices,
                              bool inverse) {
  structured(values, matrices, inverse);
}

void reference_structured_2x2(std::vector<double>& values, const std::vector<ButterflyMatrix2x2>& matrices,
                              bool inverse) {
  structured(values, matrices, inverse);
}

uint64_t mod_pow(uint64_t base, uint64_t exponent, uint64_t modulus) {
  if (modulus == 0) throw std::invalid_argument("the modulus must be positive");
  uint64_t result = 1 % modulus;
  for (; exponent > 0; exponent /= 2, base = multiply(base, base, modulus)) {
    if (exponent % 2 == 1) result = multiply(result, base, modulus);
  }
  return result;
}

bool is_prime(uint64_t value) { return value == 2 || detail::engine::is_odd_prime(detail::engine::Natural(value)); }

uint64_t find_primitive_power_of_two_root(uint32_t log_n, uint64_t modulus) {
  with_standard_errors([&] { detail::check_modulus(modulus, log_n); });
  uint64_t base = 2;
  while (mod_pow(base, modulus / 2, modulus) == 1) ++base;
  return mod_pow(base, (modulus - 1) >> log_n, modulus);
}

void reference_ntt(std::vector<uint64_t>& values, uint64_t modulus, bool inverse) {
  const uint64_t forward_root = find_primitive_power_of_two_root(log_of_length(values.size()), modulus);
  with_standard_errors([&] { detail::check_reduced(values, modulus); });
  const uint64_t root = inverse ? mod_pow(forward_root, modulus - 2, modulus) : forward_root;
  std::vector<uint64_t> roots(values.size() / 2, 1);
  for (size_t k = 1; k < roots.size(); ++k) roots[k] = multiply(roots[k - 1], root, modulus);
  reverse_bits(values);
  for_each_pair(values, [&](uint64_t& u, uint64_t& v, uint32_t stage, size_t position) {
    const uint64_t turned = multiply(v, roots[position * (roots.size() >> stage)], modulus);
    v = (DoubleWord{u} + modulus - turned) % modulus;
    u = (DoubleWord{u} + turned) % modulus;
  });
  if (!inverse) return;
  const uint64_t scale = mod_pow(values.size(), modulus - 2, modulus);
  for (uint64_t& value : values) value = multiply(value, scale, modulus);
}

}  // namespace cuntt
