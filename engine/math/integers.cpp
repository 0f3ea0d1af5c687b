#include "engine/math/integers.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace wingbeat::engine {

int ceil_log2(int64_t n) { return n <= 1 ? 0 : static_cast<int>(std::bit_width(static_cast<uint64_t>(n - 1))); }

int64_t product_of(const std::vector<int64_t>& factors) {
  return std::accumulate(factors.begin(), factors.end(), int64_t{1}, std::multiplies{});
}

std::vector<int64_t> prime_factors(int64_t n) {
  std::vector<int64_t> primes;
  for (; n > 1 && n % 2 == 0; n /= 2) primes.push_back(2);
  for (int64_t trial = 3; trial * trial <= n; trial += 2) {
    for (; n % trial == 0; n /= trial) primes.push_back(trial);
  }
  if (n > 1) primes.push_back(n);
  return primes;
}

int64_t largest_prime_factor(int64_t n) { return n <= 1 ? 1 : prime_factors(n).back(); }

int64_t rough_part(int64_t n, int64_t largest_prime) {
  int64_t rough = 1;
  for (const int64_t prime : prime_factors(n)) rough *= prime > largest_prime ? prime : 1;
  return rough;
}

bool is_prime(int64_t n) { return n > 1 && largest_prime_factor(n) == n; }

std::vector<int64_t> divisors(int64_t n) {
  std::vector<int64_t> found{1};
  size_t fresh = 0;  // A repeated prime extends only the divisors that its last copy made.
  int64_t previous = 0;
  for (const int64_t prime : prime_factors(n)) {
    const size_t end = found.size();
    for (size_t i = prime == previous ? fresh : 0; i < end; ++i) found.push_back(found[i] * prime);
    fresh = end;
    previous = prime;
  }
  std::sort(found.begin(), found.end());
  return found;
}

std::vector<int64_t> smooth_numbers(int64_t low, int64_t high, int64_t largest_prime) {
  std::vector<int64_t> found{1};
  for (int64_t prime = 2; prime <= largest_prime; ++prime) {
    if (!is_prime(prime)) continue;
    for (size_t i = 0; i < found.size(); ++i) {
      if (found[i] * prime <= high) found.push_back(found[i] * prime);
    }
  }
  std::erase_if(found, [&](int64_t n) { return n < low; });
  std::sort(found.begin(), found.end());
  return found;
}

std::vector<int32_t> generator_powers(int32_t prime) {
  for (int64_t candidate = 1;; ++candidate) {
    std::vector<int32_t> powers{1};
    for (int64_t power = candidate; power != 1; power = power * candidate % prime) {
      powers.push_back(static_cast<int32_t>(power));
    }
    if (powers.size() + 1 == static_cast<size_t>(prime)) return powers;
  }
}

}  // namespace wingbeat::engine
