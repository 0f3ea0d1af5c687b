#include "tests/support/scalars.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace wingbeat::testing {
namespace {

using engine::Scalar;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kSignBit = 0x8000;

struct NarrowFormat {
  int fraction_bits;
  int bias;

  int infinity() const { return (2 * bias + 1) << fraction_bits; }
};

NarrowFormat format_of(Scalar type) { return type == Scalar::f16 ? NarrowFormat{10, 15} : NarrowFormat{7, 127}; }

uint16_t encode(NarrowFormat format, double value) {
  int magnitude = format.infinity();
  if (std::isnan(value)) {
    magnitude = kSignBit - 1;
  } else if (std::isfinite(value)) {
    const int exponent = std::max(std::ilogb(value), 1 - format.bias);
    const auto steps = static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), format.fraction_bits - exponent)));
    // The leading one, and any carry out of the fraction, add to the exponent field.
    magnitude = std::min(magnitude, ((exponent + format.bias - 1) << format.fraction_bits) + steps);
  }
  return static_cast<uint16_t>(magnitude | (std::signbit(value) ? kSignBit : 0));
}

double decode(NarrowFormat format, uint16_t bits) {
  const int magnitude = bits & (kSignBit - 1);
  if (magnitude > format.infinity()) return std::numeric_limits<double>::quiet_NaN();
  const int field = std::max(magnitude >> format.fraction_bits, 1);
  const int steps = magnitude - ((field - 1) << format.fraction_bits);
  const double size =
      magnitude == format.infinity() ? kInfinity : std::ldexp(steps, field - format.bias - format.fraction_bits);
  return (bits & kSignBit) != 0 ? -size : size;
}

template <class T>
T read(const std::byte* from) {
  T value{};
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void write(std::byte* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

}  // namespace

double rounded(Scalar type, double value) {
  if (type == Scalar::f64) return value;
  if (type == Scalar::f32) return static_cast<float>(value);
  return decode(format_of(type), encode(format_of(type), value));
}

double read_scalar(Scalar type, const std::byte* from) {
  if (type == Scalar::u32) return carrying(type, read<uint32_t>(from));
  if (scalar_bytes(type) == sizeof(double)) return read<double>(from);
  if (type == Scalar::f32) return read<float>(from);
  return decode(format_of(type), read<uint16_t>(from));
}

void write_scalar(Scalar type, std::byte* to, double value) {
  if (type == Scalar::u32) {
    write(to, static_cast<uint32_t>(word_in(value)));
  } else if (scalar_bytes(type) == sizeof(double)) {
    write(to, value);
  } else if (type == Scalar::f32) {
    write(to, static_cast<float>(value));
  } else {
    write(to, encode(format_of(type), value));
  }
}

}  // namespace wingbeat::testing
