#include <doctest/doctest.h>

#include <numeric>
#include <random>
#include <set>

#include "engine/math/integers.hpp"
#include "engine/math/roots.hpp"
#include "engine/runtime/tables.hpp"

using namespace wingbeat::engine;

TEST_SUITE("math") {
  TEST_CASE("divisors and smooth numbers agree with trial division") {
    std::vector<int64_t> smooth;
    for (int64_t n = 1; n <= 600; ++n) {
      std::vector<int64_t> expected;
      for (int64_t d = 1; d <= n; ++d) {
        if (n % d == 0) expected.push_back(d);
      }
      CHECK(divisors(n) == expected);
      CHECK(is_prime(n) == (expected.size() == 2));
      if (n >= 100 && int64_t{512} * 243 * 125 * 343 % n == 0) smooth.push_back(n);
    }
    CHECK(smooth_numbers(100, 600, 7) == smooth);
  }

  TEST_CASE("a generator's powers visit every residue") {
    for (const int32_t prime : {2, 3, 7, 41, 191, 409, 1009}) {
      const std::vector<int32_t> powers = generator_powers(prime);
      CHECK(std::set(powers.begin(), powers.end()).size() == static_cast<size_t>(prime - 1));
      CHECK(powers.back() * powers[1 % powers.size()] % prime == 1);
    }
  }

  TEST_CASE("roots are right in every octant, and exact on the axes") {
    for (int64_t k = -50; k <= 50; ++k) {
      const std::complex<long double> expected = std::polar(1.0L, 2 * std::numbers::pi_v<long double> * k / 23);
      CHECK(std::abs(std::complex<long double>(root_of_unity<double>(k, 23)) - expected) < 2e-16);
    }
    CHECK(root_of_unity<double>(3, 12) == std::complex<double>(0, 1));
    CHECK(root_of_unity<double>(int64_t{1} << 32, int64_t{1} << 33) == std::complex<double>(-1, 0));
  }

  TEST_CASE("the chirp holds where j squared passes 2^32") {
    // For odd n, (n - j)^2 = j^2 + n (mod 2n), so the far end is minus the near end, where nothing can overflow.
    constexpr int64_t kLength = 200003;
    const Schedule schedule{.ring{.compute = Scalar::f64, .is_complex = true},
                            .tables{{{Table::Kind::chirp, -1, kLength, kLength}}},
                            .table_bytes = kLength * 16};
    const std::vector<std::byte> bytes = compute_tables(parse_problem("fft 200003 f64"), schedule);
    const auto* const chirp = reinterpret_cast<const std::complex<double>*>(bytes.data());
    for (int64_t j = 1; j < 400; j += 7) {
      CHECK(std::abs(chirp[kLength - j] + std::polar(1.0, -std::numbers::pi * double(j * j) / kLength)) < 1e-15);
    }
  }
}
