#include "engine/math/natural.hpp"

#include <fmt/core.h>

#include <bit>

namespace wingbeat::engine {
namespace {

using Wide = unsigned __int128;

// Leaves the quotient in `value`, and returns the remainder.
uint64_t divide(Natural& value, uint64_t divisor) {
  uint64_t remainder = 0;
  for (int limb = (value.bits() + 63) / 64; limb-- > 0;) {
    const Wide part = Wide{remainder} << 64 | value.limbs[limb];
    value.limbs[limb] = static_cast<uint64_t>(part / divisor);
    remainder = static_cast<uint64_t>(part) - value.limbs[limb] * divisor;
  }
  return remainder;
}

// Sets value = value * factor + carry, and says whether that fitted.
bool multiply_add(Natural& value, uint64_t factor, uint64_t carry) {
  for (uint64_t& limb : value.limbs) {
    const Wide sum = Wide{limb} * factor + carry;
    limb = static_cast<uint64_t>(sum);
    carry = static_cast<uint64_t>(sum >> 64);
  }
  return carry == 0;
}

std::optional<Natural> parse_digits(std::string_view text) {
  const bool is_hexadecimal = text.starts_with("0x");
  const std::string_view digits = is_hexadecimal ? "0123456789abcdef" : "0123456789";
  if (is_hexadecimal) text.remove_prefix(2);
  if (text.empty()) return std::nullopt;
  Natural value;
  for (const char letter : text) {
    const size_t digit = digits.find(letter);
    if (digit == std::string_view::npos || !multiply_add(value, digits.size(), digit)) return std::nullopt;
  }
  return value;
}

}  // namespace

int Natural::bits() const {
  int limb = 3;
  while (limb > 0 && limbs[limb] == 0) --limb;
  return 64 * limb + static_cast<int>(std::bit_width(limbs[limb]));
}

Natural operator+(const Natural& a, const Natural& b) {
  Natural sum;
  Wide carried = 0;
  for (size_t limb = 0; limb < sum.limbs.size(); ++limb) {
    carried = (carried >> 64) + a.limbs[limb] + b.limbs[limb];
    sum.limbs[limb] = static_cast<uint64_t>(carried);
  }
  return sum;
}

Natural operator-(const Natural& a, const Natural& b) {
  Natural difference;
  Wide borrowed = 0;
  for (size_t limb = 0; limb < difference.limbs.size(); ++limb) {
    borrowed = Wide{a.limbs[limb]} - b.limbs[limb] - (borrowed >> 127);
    difference.limbs[limb] = static_cast<uint64_t>(borrowed);
  }
  return difference;
}

Natural operator/(const Natural& dividend, uint64_t divisor) {
  Natural quotient = dividend;
  divide(quotient, divisor);
  return quotient;
}

uint64_t operator%(const Natural& dividend, uint64_t divisor) {
  Natural quotient = dividend;
  return divide(quotient, divisor);
}

std::string to_text(const Natural& value) {
  if (value.bits() <= 64) return fmt::format("{}", value.limbs[0]);
  Natural leading = value;
  const uint64_t last_digits = divide(leading, 10'000'000'000'000'000'000U);
  return fmt::format("{}{:019}", to_text(leading), last_digits);
}

std::optional<Natural> parse_natural(std::string_view text) {
  const size_t caret = text.find('^');
  const auto base = parse_digits(text.substr(0, caret));
  if (!base || caret == std::string_view::npos) return base;
  const auto exponent = parse_digits(text.substr(caret + 1));
  if (!exponent || exponent->bits() > 8 || base->bits() > 64) return std::nullopt;
  Natural power = 1;
  for (uint64_t step = 0; step < exponent->limbs[0]; ++step) {
    if (!multiply_add(power, base->limbs[0], 0)) return std::nullopt;
  }
  return power;
}

}  // namespace wingbeat::engine
