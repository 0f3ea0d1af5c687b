#include "engine/npy/dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "engine/files/refuse.hpp"

namespace wingbeat::npy {
namespace {

using Kind = Dtype::Kind;

static_assert(std::numeric_limits<long double>::digits >= 64, "64-bit integers must convert exactly");

constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

// The floats of 8 and 16 bits differ in where the exponent ends. e4m3 also spends its top exponent on numbers.
class ShortFloat {
 public:
  explicit ShortFloat(const Dtype& dtype)
      : sign_(1 << (8 * dtype.scalar_bytes - 1)),
        fraction_bits_(dtype.kind == Kind::e5m2     ? 2
                       : dtype.kind == Kind::e4m3   ? 3
                       : dtype.kind == Kind::bfloat ? 7
                                                    : 10),
        has_infinity_(dtype.kind != Kind::e4m3) {}

  float decode(int bits) const {
    const int magnitude = bits & ~sign_;
    const int exponent = std::max(magnitude >> fraction_bits_, 1);
    const int units = magnitude - ((exponent - 1) << fraction_bits_);
    float value = std::ldexp(static_cast<float>(units), exponent - bias() - fraction_bits_);
    if (magnitude >= overflow()) value = magnitude == overflow() && has_infinity_ ? INFINITY : NAN;
    return (bits & sign_) != 0 ? -value : value;
  }

  uint16_t encode(long double value) const {
    const int sign = std::signbit(value) ? sign_ : 0;
    if (std::isnan(value)) return sign | overflow() | 1 << (fraction_bits_ - 1);
    const int exponent = std::max(std::ilogb(value), 1 - bias());
    if (exponent > bias() + 1) return sign | overflow();
    // A carry out of the fraction steps the exponent.
    const long units = std::lrint(std::ldexp(std::abs(value), fraction_bits_ - exponent));
    return sign | std::min<long>(((exponent + bias() - 1) << fraction_bits_) + units, overflow());
  }

 private:
  int bias() const { return (sign_ >> (fraction_bits_ + 1)) - 1; }
  int overflow() const { return has_infinity_ ? (2 * bias() + 1) << fraction_bits_ : sign_ - 1; }
  int sign_;
  int fraction_bits_;
  bool has_infinity_;
};

template <class Scalar>
Scalar load(const std::byte* from, bool swapped) {
  std::array<std::byte, sizeof(Scalar)> bytes;
  std::memcpy(bytes.data(), from, sizeof(Scalar));
  if (swapped) std::reverse(bytes.begin(), bytes.end());
  return std::bit_cast<Scalar>(bytes);
}

template <class Scalar>
void store(Scalar value, std::byte* to) {
  std::memcpy(to, &value, sizeof(Scalar));
}

void store_low(uint64_t bits, const Dtype& dtype, std::byte* to) {
  const auto bytes = std::bit_cast<std::array<std::byte, sizeof bits>>(bits);
  std::memcpy(to, bytes.data() + (kNativeOrder == '<' ? 0 : bytes.size() - dtype.scalar_bytes), dtype.scalar_bytes);
}

template <class Signed>
long double load_integer(const Dtype& dtype, const std::byte* from) {
  if (dtype.kind == Kind::signed_integer) return load<Signed>(from, dtype.swapped);
  return load<std::make_unsigned_t<Signed>>(from, dtype.swapped);
}

}  // namespace

Dtype parse_descr(std::string_view descr) {
  const bool ordered = descr.find_first_of("<>|=") == 0;
  const bool swapped = descr.find_first_of("<>") == 0 && descr.front() != kNativeOrder;
  const std::string_view code = descr.substr(ordered ? 1 : 0);
  const auto is = [&](char letter, size_t bytes) { return code == letter + std::to_string(bytes); };
  if (is('b', 1)) return {Kind::boolean, 1};
  for (const size_t bytes : {1, 2, 4, 8}) {
    if (is('i', bytes)) return {Kind::signed_integer, bytes, false, swapped};
    if (is('u', bytes)) return {Kind::unsigned_integer, bytes, false, swapped};
  }
  for (const size_t bytes : {size_t{2}, sizeof(float), sizeof(double), sizeof(long double)}) {
    if (is('f', bytes)) return {Kind::floating, bytes, false, swapped};
    if (is('c', 2 * bytes)) return {Kind::floating, bytes, true, swapped};
  }
  files::refuse(
      "its dtype '{}' is not a numeric type of this machine: save booleans, integers, floats or complex numbers",
      descr);
}

std::string descr_of(const Dtype& dtype) {
  const char real = dtype.kind == Kind::unsigned_integer ? 'u' : dtype.kind == Kind::signed_integer ? 'i' : 'f';
  return fmt::format("{}{}{}", kNativeOrder, dtype.is_complex ? 'c' : real, dtype.bytes());
}

Dtype stored_dtype(std::string_view type, bool is_complex) {
  if (type == "u256") return {Kind::unsigned_integer, 8};
  if (type == "bf16") return {Kind::bfloat, 2, is_complex};
  if (type == "f8e4m3" || type == "f8e5m2") return {type == "f8e4m3" ? Kind::e4m3 : Kind::e5m2, 1, is_complex};
  for (const Kind kind : {Kind::floating, Kind::signed_integer, Kind::unsigned_integer}) {
    for (size_t bytes = kind == Kind::floating ? 2 : 1; bytes <= 8; bytes *= 2) {
      const Dtype dtype{kind, bytes, is_complex};
      if (type == type_name(dtype)) return dtype;
      if (type == type_name(dtype) + "x2") return {Kind::floating, bytes, is_complex, false, 2};
    }
  }
  files::refuse("this command cannot convert a file to {}", type);
}

std::string type_name(const Dtype& dtype) {
  if (dtype.kind == Kind::e4m3 || dtype.kind == Kind::e5m2) return dtype.kind == Kind::e4m3 ? "f8e4m3" : "f8e5m2";
  if (dtype.is_integer())
    return fmt::format("{}{}", dtype.kind == Kind::signed_integer ? 'i' : 'u', 8 * dtype.scalar_bytes);
  return fmt::format("{}{}", dtype.kind == Kind::bfloat ? "bf" : "f", 8 * dtype.scalar_bytes);
}

long double read_scalar(const Dtype& dtype, const std::byte* from) {
  if (dtype.kind == Kind::boolean) return *from != std::byte{0} ? 1 : 0;
  const bool integer = dtype.is_integer();
  switch (dtype.scalar_bytes) {
    case 1:
      return integer ? load_integer<int8_t>(dtype, from) : ShortFloat(dtype).decode(load<uint8_t>(from, false));
    case 2:
      return integer ? load_integer<int16_t>(dtype, from)
                     : ShortFloat(dtype).decode(load<uint16_t>(from, dtype.swapped));
    case 4:
      return integer ? load_integer<int32_t>(dtype, from) : load<float>(from, dtype.swapped);
    case 8:
      return integer ? load_integer<int64_t>(dtype, from) : load<double>(from, dtype.swapped);
    default:
      return load<long double>(from, dtype.swapped);
  }
}

void write_scalar(const Dtype& dtype, long double value, std::byte* to) {
  if (dtype.is_integer()) {
    store_low(value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value)) : static_cast<uint64_t>(value), dtype, to);
  } else if (dtype.scalar_bytes == sizeof(double)) {
    store(static_cast<double>(value), to);
  } else if (dtype.scalar_bytes == sizeof(float)) {
    store(static_cast<float>(value), to);
  } else {
    store_low(ShortFloat(dtype).encode(value), dtype, to);
  }
}

}  // namespace wingbeat::npy
