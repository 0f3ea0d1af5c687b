// Arithmetic mod p by plain remainders, so that it has nothing in common with the reductions that it judges.
#pragma once

#include <array>
#include <cstdint>

namespace wingbeat::testing {

using Limbs = std::array<uint64_t, 4>;  // Low first.
__extension__ using DoubleWord = unsigned __int128;

bool is_less(const Limbs& a, const Limbs& b);

// Divides `value` and returns the remainder.
uint64_t divide(Limbs& value, uint64_t divisor);

// Both classes take reduced operands, except that multiply() takes any.
class WordModulus {
 public:
  using Residue = uint64_t;

  explicit WordModulus(const Limbs& modulus) : modulus_(modulus[0]) {}

  static Limbs limbs_of(Residue a) { return {a}; }
  Residue reduce(Limbs a) const { return divide(a, modulus_); }
  Residue add(Residue a, Residue b) const { return subtract(a, modulus_ - b); }
  Residue subtract(Residue a, Residue b) const { return a - b + (a < b ? modulus_ : 0); }
  Residue multiply(Residue a, Residue b) const { return static_cast<Residue>(DoubleWord{a} * b % modulus_); }

 private:
  uint64_t modulus_;
};

class WideModulus {
 public:
  using Residue = Limbs;

  explicit WideModulus(const Limbs& modulus);

  static Limbs limbs_of(const Residue& a) { return a; }
  Residue reduce(const Limbs& a) const { return multiply(a, {1}); }
  Residue add(const Residue& a, const Residue& b) const;
  Residue subtract(const Residue& a, const Residue& b) const;
  Residue multiply(const Residue& a, const Residue& b) const;

 private:
  Limbs modulus_;
  Limbs divisor_;  // The modulus with its top bit brought up, as long division needs.
  int limb_shift_ = 0;
  int shift_ = 0;
};

// What a word stands for. If `sign_bit` is not zero, the word is in two's complement with its sign there.
template <class Modulus>
typename Modulus::Residue residue_of(const Modulus& modulus, Limbs word, uint64_t sign_bit) {
  const Limbs negative_part{word[0] & sign_bit};
  word[0] &= ~sign_bit;
  return modulus.subtract(modulus.reduce(word), modulus.reduce(negative_part));
}

template <class Modulus, class Residue = typename Modulus::Residue>
Residue power(const Modulus& modulus, Residue base, Limbs exponent) {
  Residue result{1};
  for (; exponent != Limbs{}; base = modulus.multiply(base, base)) {
    if (divide(exponent, 2) == 1) result = modulus.multiply(result, base);
  }
  return result;
}

}  // namespace wingbeat::testing
