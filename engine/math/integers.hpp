// Factoring and modular arithmetic for transform lengths.
#pragma once

#include <cstdint>
#include <vector>

namespace wingbeat::engine {

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t multiple) { return ceil_div(a, multiple) * multiple; }
constexpr bool is_power_of_two(int64_t n) { return n > 0 && (n & (n - 1)) == 0; }

// The least b with 2^b >= n.
int ceil_log2(int64_t n);

int64_t product_of(const std::vector<int64_t>& factors);

// Ascending, with repeats. Empty for 1.
std::vector<int64_t> prime_factors(int64_t n);
int64_t largest_prime_factor(int64_t n);
// The product of the prime factors over `largest_prime`.
int64_t rough_part(int64_t n, int64_t largest_prime);
bool is_prime(int64_t n);

// Ascending.
std::vector<int64_t> divisors(int64_t n);

// The numbers in [low, high] with no prime factor over `largest_prime`, ascending.
std::vector<int64_t> smooth_numbers(int64_t low, int64_t high, int64_t largest_prime);

// 1, g, g^2, ... modulo the prime, for its least generator g: each non-zero residue once.
std::vector<int32_t> generator_powers(int32_t prime);

}  // namespace wingbeat::engine
