// The types of number that arrays hold and kernels compute in.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace wingbeat::engine {

// Those from i8 on are only ever stored, by way of itype=, otype= or quantize=.
enum class Scalar { f16, bf16, f32, f64, u32, u64, u256, f32x2, f64x2, i8, u8, i16, i32, f8e4m3, f8e5m2 };
inline constexpr std::array<std::string_view, 15> kScalarNames{
    "f16", "bf16", "f32", "f64", "u32", "u64", "u256", "f32x2", "f64x2", "i8", "u8", "i16", "i32", "f8e4m3", "f8e5m2"};

inline std::string_view name_of(Scalar scalar) { return kScalarNames.at(static_cast<size_t>(scalar)); }

inline int bytes_of(Scalar scalar) {
  static constexpr std::array<int, kScalarNames.size()> kBytes{2, 2, 4, 8, 4, 8, 32, 8, 16, 1, 1, 2, 4, 1, 1};
  return kBytes[static_cast<size_t>(scalar)];
}

inline bool is_integer(Scalar scalar) { return scalar >= Scalar::u32 && scalar <= Scalar::u256; }
inline bool is_signed_integer(Scalar scalar) {
  return scalar == Scalar::i8 || scalar == Scalar::i16 || scalar == Scalar::i32;
}
inline bool is_double_word(Scalar scalar) { return scalar == Scalar::f32x2 || scalar == Scalar::f64x2; }

// Half of a double word. Any other scalar is its own limb.
inline Scalar limb_of(Scalar scalar) {
  return scalar == Scalar::f32x2 ? Scalar::f32 : scalar == Scalar::f64x2 ? Scalar::f64 : scalar;
}

// One element of a caller's array.
struct StoredType {
  Scalar scalar = Scalar::f32;
  bool is_complex = false;

  int bytes() const { return bytes_of(scalar) * (is_complex ? 2 : 1); }
  bool operator==(const StoredType&) const = default;
};

enum class Side { input, output };
inline constexpr Side kSides[] = {Side::input, Side::output};

enum class Accuracy { low, mid, high };
inline constexpr std::array<std::string_view, 3> kAccuracyNames{"low", "mid", "high"};

inline std::string_view name_of(Accuracy accuracy) { return kAccuracyNames.at(static_cast<size_t>(accuracy)); }

struct Precision {
  Accuracy accuracy = Accuracy::mid;  // Of double words.
  int exponent_bits = 0;              // Not zero for compute=eEmM, which is held in f64.
  int mantissa_bits = 0;
  bool widths_at_launch = false;
  bool is_instrumented = false;

  bool operator==(const Precision&) const = default;
};

inline bool is_emulated(const Precision& precision) { return precision.exponent_bits != 0; }

// Whether each operation takes many instructions.
inline bool is_software(Scalar compute, const Precision& precision) {
  return is_double_word(compute) || is_emulated(precision);
}

}  // namespace wingbeat::engine
