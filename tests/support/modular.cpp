#include "tests/support/modular.hpp"

#include <algorithm>
#include <bit>

namespace wingbeat::testing {
namespace {

uint64_t low(DoubleWord value) { return static_cast<uint64_t>(value); }
uint64_t high(DoubleWord value) { return static_cast<uint64_t>(value >> 64); }
DoubleWord joined(uint64_t upper, uint64_t lower) { return DoubleWord{upper} << 64 | lower; }

// to += factor * from. Returns the carry.
uint64_t add_multiple(uint64_t* to, const Limbs& from, uint64_t factor) {
  uint64_t carry = 0;
  for (int i = 0; i < 4; ++i) {
    const DoubleWord sum = DoubleWord{from[i]} * factor + to[i] + carry;
    to[i] = low(sum);
    carry = high(sum);
  }
  return carry;
}

// to -= factor * from. Returns the borrow.
uint64_t subtract_multiple(uint64_t* to, const Limbs& from, uint64_t factor) {
  uint64_t borrow = 0;
  for (int i = 0; i < 4; ++i) {
    const DoubleWord taken = DoubleWord{from[i]} * factor + borrow;
    borrow = high(taken) + (to[i] < low(taken) ? 1 : 0);
    to[i] -= low(taken);
  }
  return borrow;
}

template <size_t kSize>
void shift_left(std::array<uint64_t, kSize>& limbs, int bits) {
  for (size_t i = kSize; i-- > 0;) limbs[i] = high(joined(limbs[i], i > 0 ? limbs[i - 1] : 0) << bits % 64U);
}

}  // namespace

bool is_less(const Limbs& a, const Limbs& b) {
  return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
}

uint64_t divide(Limbs& value, uint64_t divisor) {
  uint64_t remainder = 0;
  for (size_t i = value.size(); i-- > 0;) {
    const DoubleWord part = joined(remainder, value[i]);
    value[i] = low(part / divisor);
    remainder = low(part % divisor);
  }
  return remainder;
}

WideModulus::WideModulus(const Limbs& modulus) : modulus_(modulus), divisor_(modulus) {
  for (; divisor_[3] == 0; ++limb_shift_) std::rotate(divisor_.begin(), divisor_.begin() + 3, divisor_.end());
  shift_ = std::countl_zero(divisor_[3]);
  shift_left(divisor_, shift_);
}

Limbs WideModulus::add(const Limbs& a, const Limbs& b) const {
  Limbs negated = modulus_;
  subtract_multiple(negated.data(), b, 1);
  return subtract(a, negated);
}

Limbs WideModulus::subtract(const Limbs& a, const Limbs& b) const {
  Limbs difference = a;
  if (subtract_multiple(difference.data(), b, 1) != 0) add_multiple(difference.data(), modulus_, 1);
  return difference;
}

// Schoolbook multiplication and long division.
Limbs WideModulus::multiply(const Limbs& a, const Limbs& b) const {
  std::array<uint64_t, 12> rest{};
  for (int i = 0; i < 4; ++i) rest[limb_shift_ + i + 4] = add_multiple(&rest[limb_shift_ + i], a, b[i]);
  shift_left(rest, shift_);
  const uint64_t leading = divisor_[3];
  for (int top = limb_shift_ + 8; top >= 4; --top) {
    // The guess is never too small, so what is left ends at zero or is put right by adding the divisor back.
    const uint64_t guess = rest[top] >= leading ? UINT64_MAX : low(joined(rest[top], rest[top - 1]) / leading);
    rest[top] -= subtract_multiple(&rest[top - 4], divisor_, guess);
    while (rest[top] != 0) rest[top] += add_multiple(&rest[top - 4], divisor_, 1);
  }
  Limbs remainder{};
  for (int i = 0; i < 4; ++i)
    remainder[i] = low(joined(rest[limb_shift_ + i + 1], rest[limb_shift_ + i]) >> shift_ % 64U);
  return remainder;
}

}  // namespace wingbeat::testing
