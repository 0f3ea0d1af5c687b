// Arithmetic modulo an odd prime of at most 255 bits, on the host.
//
// Residues go in and come out plain and reduced. Inside, products are Montgomery's, with R = 2^64 where the prime fits
// one limb and R = 2^256 otherwise.
#pragma once

#include <cstdint>

#include "engine/math/natural.hpp"

namespace wingbeat::engine {

inline constexpr int kMaxModulusBits = 255;
inline constexpr uint64_t kGoldilocks = 0xffffffff00000001;

class PrimeField {
 public:
  // Sums, products and powers hold for any odd modulus over 1, which is how primality is tested.
  explicit PrimeField(const Natural& prime);

  const Natural& modulus() const { return modulus_; }

  Natural add(const Natural& a, const Natural& b) const;
  Natural subtract(const Natural& a, const Natural& b) const;
  Natural multiply(const Natural& a, const Natural& b) const;
  Natural power(const Natural& a, const Natural& exponent) const;
  Natural inverse(const Natural& a) const;
  Natural reduce(const Natural& any) const;

  // Whether the order divides p - 1. The functions below need that.
  bool has_order(int64_t order) const;

  // Whether `order` is the least positive power that takes `root` to 1.
  bool is_root_of_order(const Natural& root, int64_t order) const;

  // base^((p - 1) / order), whose own order divides `order`.
  Natural root_from(const Natural& base, int64_t order) const;

  // From the least base that is no square, and no q-th power for any prime q that divides the order.
  Natural default_root(int64_t order) const;

  // The least root of the order. It takes a search, whose answer is remembered for the life of the process.
  Natural smallest_root(int64_t order) const;

  // About how many products of two words that search takes.
  double smallest_root_work(int64_t order) const;

 private:
  // a * b / R, for any a under R and a reduced b.
  Natural montgomery_product(const Natural& a, const Natural& b) const;

  double scan_products(int64_t order) const;
  Natural scan_for_root(int64_t order) const;
  Natural least_primitive_power(int64_t order) const;

  Natural modulus_;
  bool is_one_limb_;
  uint64_t word_inverse_;  // 1 / p modulo 2^64.
  Natural r_squared_;
};

// The Baillie-PSW test, for up to 255 bits. It is exact under 2^64, and no composite of any size is known to pass it.
bool is_odd_prime(const Natural& n);

}  // namespace wingbeat::engine
