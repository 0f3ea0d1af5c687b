// Unsigned integers of 256 bits: moduli, residues and exponents.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wingbeat::engine {

struct Natural {
  std::array<uint64_t, 4> limbs{};  // Low first.

  constexpr Natural() = default;
  constexpr Natural(uint64_t value) : limbs{value} {}
  constexpr explicit Natural(const std::array<uint64_t, 4>& low_first) : limbs(low_first) {}

  // Without leading zeros, so 0 for zero.
  int bits() const;
  bool bit(int index) const { return (limbs[index / 64] >> (index % 64) & 1) != 0; }

  bool operator==(const Natural&) const = default;
  std::strong_ordering operator<=>(const Natural& other) const {
    int limb = 3;
    while (limb > 0 && limbs[limb] == other.limbs[limb]) --limb;
    return limbs[limb] <=> other.limbs[limb];
  }
};

// Both wrap modulo 2^256.
Natural operator+(const Natural& a, const Natural& b);
Natural operator-(const Natural& a, const Natural& b);

Natural operator/(const Natural& dividend, uint64_t divisor);
uint64_t operator%(const Natural& dividend, uint64_t divisor);

// Decimal.
std::string to_text(const Natural& value);

// The whole of "255", "0xff" or "2^8", in lower case. Nothing if it is none of these, or needs more than 256 bits.
std::optional<Natural> parse_natural(std::string_view text);

}  // namespace wingbeat::engine
