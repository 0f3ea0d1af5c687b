#include "tests/support/modular.hpp"

#include <algorithm>
#include <bit>

namespace wingbeat::testing {
namespace {

uint64_t low(DoubleWord value) { return static_cast<uint64_t>(value); }
uint64_t high(DoubleWord value) { return static_cast<uint64_t>(value >> 64); }
DoubleWord joined(uint64_t upper, uint64_t lower) { return DoubleWord{upper} << 64 | lower; }

// to += factor * from, over `size` limbs. Returns the carry.
uint64_t add_multiple(uint64_t* to, const Limbs& from, uint64_t factor, int size = 4) {
  uint64_t carry = 0;
  for (int i = 0; i < size; ++i) {
    const DoubleWord sum = DoubleWord{from[i]} * factor + to[i] + carry;
    to[i] = low(sum);
    carry = high(sum);
  }
  return carry;
}

// to -= factor * from. Returns the borrow.
uint64_t subtract_multiple(uint64_t* to, const Limbs& from, uint64_t factor, int size = 4) {
  uint64_t borrow = 0;
  for (int i = 0; i < size; ++i) {
    const DoubleWord taken = DoubleWord{from[i]} * factor + borrow;
    borrow = high(taken) + (to[i] < low(taken) ? 1 : 0);
    to[i] -= low(taken);
  }
  return borrow;
}

template <size_t kSize>
void shift_left(std::array<uint64_t, kSize>& limbs, int bits) {
  for (size_t i = kSize; i-- > 0;) limbs[i] = high(joined(limbs[i], i > 0 ? limbs[i - 1] : 0) << bits);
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
  while (modulus[size_ - 1] == 0) --size_;
  shift_ = std::countl_zero(modulus[size_ - 1]);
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
  std::array<uint64_t, 9> rest{};
  for (int i = 0; i < 4; ++i) rest[i + 4] = add_multiple(&rest[i], a, b[i]);
  shift_left(rest, shift_);
  const uint64_t leading = divisor_[size_ - 1];
  for (int top = 8; top >= size_; --top) {
    // The guess is never too small, so what is left ends at zero or is put right by adding the divisor back.
    const uint64_t guess = rest[top] >= leading ? UINT64_MAX : low(joined(rest[top], rest[top - 1]) / leading);
    rest[top] -= subtract_multiple(&rest[top - size_], divisor_, guess, size_);
    while (rest[top] != 0) rest[top] += add_multiple(&rest[top - size_], divisor_, 1, size_);
  }
  Limbs remainder{};
  for (int i = 0; i < 4; ++i) remainder[i] = low(joined(rest[i + 1], rest[i]) >> shift_);
  return remainder;
}

}  // namespace wingbeat::testing
