// The judge, judged: the reference against each operator's defining sum, and the error measure against faults.
#include "tests/support/reference.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <array>
#include <complex>
#include <numbers>

#include "tests/support/accuracy.hpp"
#include "tests/support/layout.hpp"
#include "tests/support/noise.hpp"
#include "tests/support/operators.hpp"

namespace wingbeat::testing {
namespace {

using engine::Problem;
using engine::Side;
using Reals = std::vector<long double>;
using LongComplex = std::complex<long double>;

constexpr long double kPi = std::numbers::pi_v<long double>;

Reals noise_for(const Problem& problem) {
  Reals values(Layout(problem, Side::input).scalars());
  for (size_t i = 0; i < values.size(); ++i) values[i] = noise(i);
  return values;
}

bool close(const Reals& actual, const Reals& expected) {
  return actual.size() == expected.size() && relative_error_of([&](size_t i) { return actual[i]; }, expected) < 2e-17;
}

// What input j adds to output k of an unscaled transform of length n.
LongComplex coefficient(const Problem& problem, long double j, long double k, long double n) {
  const long double centre = problem.centered ? std::floor(n / 2) : 0;
  switch (via(problem)) {
    case Via::dct1:
      return (j == 0 || j == n - 1 ? 1 : 2) * std::cos(kPi * j * k / (n - 1));
    case Via::dct2:
      return 2 * std::cos(kPi * (j + 0.5L) * k / n);
    case Via::dct3:
      return (j == 0 ? 1 : 2) * std::cos(kPi * j * (k + 0.5L) / n);
    case Via::dct4:
      return 2 * std::cos(kPi * (j + 0.5L) * (k + 0.5L) / n);
    case Via::dst1:
      return 2 * std::sin(kPi * (j + 1) * (k + 1) / (n + 1));
    case Via::dst2:
      return 2 * std::sin(kPi * (j + 0.5L) * (k + 1) / n);
    case Via::dst3:
      return (j == n - 1 ? 1 : 2) * std::sin(kPi * (j + 1) * (k + 0.5L) / n);
    case Via::dst4:
      return 2 * std::sin(kPi * (j + 0.5L) * (k + 0.5L) / n);
    case Via::dht:
      return std::cos(2 * kPi * j * k / n) + std::sin(2 * kPi * j * k / n);
    default:
      return std::polar(1.0L, -2 * kPi * (j - centre) * (k - centre) / n);
  }
}

// The forward transform of rank 2, term by term.
Reals direct_sum(const Problem& problem, const Reals& input) {
  const std::vector<Dimension> from = Layout(problem, Side::input).transform;
  const std::vector<Dimension> to = Layout(problem, Side::output).transform;
  const std::array lengths{padded_length(problem, 0), padded_length(problem, 1)};
  Reals output;
  for (int64_t k = 0; k < to[0].extent * to[1].extent; ++k) {
    LongComplex sum = 0;
    for (int64_t j = 0; j < from[0].extent * from[1].extent; ++j) {
      const std::array<int64_t, 4> at{j / from[1].extent, k / to[1].extent, j % from[1].extent, k % to[1].extent};
      const LongComplex value = from.size() == 3 ? LongComplex(input[2 * j], input[2 * j + 1]) : input[j];
      sum += value * coefficient(problem, at[0], at[1], lengths[0]) * coefficient(problem, at[2], at[3], lengths[1]);
    }
    output.push_back(sum.real());
    if (to.size() == 3) output.push_back(sum.imag());
  }
  return output;
}

long double energy(const Reals& values) {
  long double sum = 0;
  for (const long double value : values) sum += value * value;
  return sum;
}

template <class Test>
void for_each_kind(const Test& test) {
  for (const char* shape : {"5x6", "4x7"}) {
    for (const char* name : {"fft", "rfft", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4", "dht"}) {
      for (const char* option : {"", "pad"}) test(fmt::format("{} {} f64 {}", name, shape, option));
    }
    test(fmt::format("fft {} f64 centered", shape));
  }
}

}  // namespace

TEST_SUITE("support") {
  TEST_CASE("the reference equals the defining sums") {
    for_each_kind([](const std::string& text) {
      const Problem problem = engine::parse_problem(text);
      const Reals input = noise_for(problem);
      CHECK_MESSAGE(close(reference(problem, input), direct_sum(problem, input)), text);
    });
  }

  TEST_CASE("its inverses undo it under every norm, and ortho keeps the energy") {
    for_each_kind([](const std::string& text) {
      for (const char* norm : {"backward", "ortho", "forward"}) {
        const std::string full = fmt::format("{} batch=3 norm={}", text, norm);
        const Problem problem = engine::parse_problem(full);
        const Reals input = noise_for(problem);
        const Reals output = reference(problem, input);
        CHECK_MESSAGE(close(reference(engine::parse_problem(full + " inverse"), output), input), full);
        if (problem.norm == engine::Norm::ortho && via(problem) != Via::rfft) {
          CHECK_MESSAGE(close({energy(output)}, {energy(input)}), full);
        }
      }
    });
  }

  TEST_CASE("it scales as NumPy does, and ignores stray imaginary parts") {
    const auto of = [](const char* text, const Reals& input) { return reference(engine::parse_problem(text), input); };
    CHECK(close(of("rfft 4 f64 inverse norm=none", {1, 5, 2, 0, 3, 7}), {8, -2, 0, -2}));
    CHECK(close(of("rfft 3 f64 inverse", {3, 9, 0, 0}), {1, 1, 1}));
    CHECK(close(of("fft 2 f64 norm=forward scale=3", {1, 0, 3, 0}), {6, 0, -3, 0}));
  }

  TEST_CASE("a layout lists strided scalars in packed order") {
    const Layout layout(engine::parse_problem("fft 2 f32 batch=2 istride=-3 idist=1"), Side::input);
    std::vector<int64_t> offsets(layout.scalars());
    layout.for_each([&](size_t packed, int64_t offset) { offsets[packed] = offset; });
    CHECK(offsets == std::vector<int64_t>{0, 1, -6, -5, 2, 3, -4, -3});
    CHECK(layout.lowest == -6);
    CHECK(layout.end == 4);
  }

  TEST_CASE("a NaN anywhere fails the error measure") {
    const std::vector<double> exact{3, 4, 0};
    CHECK(relative_error({3, 4, 0.5}, exact) == doctest::Approx(0.1));
    CHECK(std::isnan(relative_error({NAN, 4, 0}, exact)));
    CHECK(std::isnan(relative_error({3, 4}, exact)));
  }

  TEST_CASE("16-bit values round to nearest even") {
    using engine::Scalar;
    CHECK(rounded(Scalar::f16, 2049) == 2048);
    CHECK(rounded(Scalar::f16, -2051) == -2052);
    CHECK(rounded(Scalar::f16, 65519) == 65504);
    CHECK(std::isinf(rounded(Scalar::f16, 65520)));
    CHECK(rounded(Scalar::f16, 0x1.8p-24) == 0x1p-23);
    CHECK(rounded(Scalar::f16, 0x1p-25) == 0);
    CHECK(rounded(Scalar::bf16, 257) == 256);
    CHECK(rounded(Scalar::bf16, 259) == 260);
    const std::array one{std::byte{0x00}, std::byte{0x3c}};
    CHECK(read_scalar(Scalar::f16, one.data()) == 1);
    CHECK(read_scalar(Scalar::bf16, one.data()) == 0x1p-7);
    const std::array poison{kPoison, kPoison};
    CHECK(std::isnan(read_scalar(Scalar::f16, poison.data())));
  }
}

}  // namespace wingbeat::testing
