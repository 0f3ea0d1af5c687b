// The numbers that load and store code works in, and their conversion to and from every stored type.
#pragma once

#include "codelets/ends/library.hpp"
#include "codelets/rings/scalars.hpp"

namespace wb {

// A namespace of their own keeps these functions from hiding CUDA's of the same names.
namespace numbers {

// A double word's nearest limb, or the value itself.
template <class T>
WB_INLINE auto limb_of(T value) {
  if constexpr (__is_class(T)) {
    return value.high + value.low;
  } else {
    return value;
  }
}

template <class T>
struct alignas(2 * sizeof(T)) complex {  // NOLINT(readability-identifier-naming): as in the standard library.
  T re;
  T im;

  friend WB_INLINE complex operator-(complex a) { return {-a.re, -a.im}; }
  friend WB_INLINE complex operator+(complex a, complex b) { return {a.re + b.re, a.im + b.im}; }
  friend WB_INLINE complex operator-(complex a, complex b) { return {a.re - b.re, a.im - b.im}; }
  friend WB_INLINE complex operator+(complex a, T b) { return {a.re + b, a.im}; }
  friend WB_INLINE complex operator+(T a, complex b) { return b + a; }
  friend WB_INLINE complex operator-(complex a, T b) { return {a.re - b, a.im}; }
  friend WB_INLINE complex operator-(T a, complex b) { return -b + a; }
  friend WB_INLINE complex operator*(complex a, T b) { return {a.re * b, a.im * b}; }
  friend WB_INLINE complex operator*(T a, complex b) { return b * a; }
  friend WB_INLINE complex operator/(complex a, T b) { return {a.re / b, a.im / b}; }
  friend WB_INLINE complex operator*(complex a, complex b) {
    return {fma(a.re, b.re, -a.im * b.im), fma(a.re, b.im, a.im * b.re)};
  }
  friend WB_INLINE complex operator/(complex a, complex b) { return a * conj(b) / norm(b); }
  template <class Other>
  WB_INLINE complex& operator+=(Other other) {
    return *this = *this + other;
  }
  template <class Other>
  WB_INLINE complex& operator-=(Other other) {
    return *this = *this - other;
  }
  template <class Other>
  WB_INLINE complex& operator*=(Other other) {
    return *this = *this * other;
  }
  template <class Other>
  WB_INLINE complex& operator/=(Other other) {
    return *this = *this / other;
  }

  friend WB_INLINE complex conj(complex a) { return {a.re, -a.im}; }
  friend WB_INLINE T norm(complex a) { return fma(a.re, a.re, a.im * a.im); }
  friend WB_INLINE T arg(complex a) { return ::atan2(a.im, a.re); }

  // The squares are taken at a scale where they neither overflow nor vanish.
  friend WB_INLINE T abs(complex a) {
    using Limb = decltype(limb_of(a.re));
    constexpr Limb kEdge = sizeof(Limb) == 4 ? (__is_class(T) ? 0x1p30 : 0x1p50) : 0x1p450;
    constexpr Limb kShift = sizeof(Limb) == 4 ? 0x1p90 : 0x1p600;
    const Limb larger = ::fmax(::fabs(limb_of(a.re)), ::fabs(limb_of(a.im)));
    const Limb down = larger > kEdge ? 1 / kShift : larger < 1 / kEdge ? kShift : 1;
    const Limb up = larger > kEdge ? kShift : larger < 1 / kEdge ? 1 / kShift : 1;
    using ::sqrt;
    return sqrt(norm(a * down)) * up;
  }
};

}  // namespace numbers

using numbers::complex;
using int8_t = signed char;
using uint8_t = unsigned char;
using int16_t = short;
using uint16_t = unsigned short;
using int32_t = int;
using uint32_t = unsigned;
using int64_t = long long;
using uint64_t = unsigned long long;
using size_t = decltype(sizeof(int));
using Float8E4M3 = Float8<4>;
using Float8E5M2 = Float8<5>;

namespace ends {

template <class A, class B>
inline constexpr bool kSame = false;
template <class A>
inline constexpr bool kSame<A, A> = true;

template <class T>
inline constexpr bool kIsComplex = false;
template <class T>
inline constexpr bool kIsComplex<complex<T>> = true;

template <class T>
inline constexpr bool kIsFloat = kSame<T, float> || kSame<T, double>;
template <class T>
inline constexpr bool kIsFloat16 = kSame<T, Half> || kSame<T, BFloat>;
template <class T>
inline constexpr bool kIsFloat8 = kSame<T, Float8E4M3> || kSame<T, Float8E5M2>;
template <class T>
inline constexpr bool kIsInteger = kSame<T, signed char> || kSame<T, unsigned char> || kSame<T, short> ||
                                   kSame<T, int> || kSame<T, unsigned> || kSame<T, unsigned long long>;

// A half holds each of these exactly, once its exponent is rebased.
template <int kExponentBits>
WB_INLINE float widened(Float8<kExponentBits> value) {
  if constexpr (kExponentBits == 5) {
    return to_float(Half{static_cast<unsigned short>(value.bits << 8)});
  } else {
    const unsigned magnitude = value.bits & 0x7fU;
    const unsigned bits = magnitude == 0x7f ? 0x7fff : (value.bits & 0x80U) << 8 | magnitude << 7;
    return 256 * to_float(Half{static_cast<unsigned short>(bits)});
  }
}

template <class T>
inline constexpr bool kIsSignedInteger =
    kSame<T, signed char> || kSame<T, short> || kSame<T, int> || kSame<T, long> || kSame<T, long long>;

template <class Integer, class Float>
WB_INLINE Integer saturated(Float value) {
  constexpr bool kIsSigned = static_cast<Integer>(-1) < 0;
  constexpr auto kMost = static_cast<Integer>(~0ULL >> (64 - 8 * sizeof(Integer) + (kIsSigned ? 1 : 0)));
  constexpr auto kLeast = static_cast<Integer>(~kMost);
  if (value >= static_cast<Float>(kMost)) return kMost;
  if (value <= static_cast<Float>(kLeast)) return kLeast;
  return ::isnan(value) ? Integer{} : static_cast<Integer>(::rint(value));
}

}  // namespace ends

// Floats round to nearest even. Integers and 8-bit floats take them saturated, and integers take NaN as 0.
// Signed integers saturate too. To and from an unsigned word, integers wrap, as its arithmetic does.
template <class To, class From>
WB_INLINE To convert(From value) {
  using namespace ends;
  if constexpr (kSame<To, From>) {
    return value;
  } else if constexpr (kIsFloat8<From>) {
    return convert<To>(widened(value));
  } else if constexpr (kIsFloat16<From>) {
    return convert<To>(to_float(value));
  } else if constexpr (kIsFloat8<To>) {
    return to_float8s<To::kExponent>(static_cast<float>(value), 0).part[0];
  } else if constexpr (kIsFloat16<To>) {
    return Convert<To>::from(static_cast<float>(value));
  } else if constexpr (kIsInteger<To> && kIsFloat<From>) {
    return saturated<To>(value);
  } else if constexpr (kIsInteger<To> && kIsSignedInteger<From> && !kSame<To, unsigned> &&
                       !kSame<To, unsigned long long>) {
    constexpr long long kMost = ~0ULL >> (64 - 8 * sizeof(To) + (kIsSignedInteger<To> ? 1 : 0));
    constexpr long long kLeast = kIsSignedInteger<To> ? ~kMost : 0;
    return static_cast<To>(value > kMost ? kMost : value < kLeast ? kLeast : value);
  } else {
    return Convert<To>::from(value);
  }
}

namespace ends {

// The upper BFloat of a word is already in its place, which the compiler does not notice.
template <class To, class From, int kCount>
WB_INLINE To scalar_of(const Pack<From, kCount>& pack, int i) {
  if constexpr (kSame<From, BFloat> && kCount % 2 == 0) {
    const unsigned word = bit_cast<Pack<unsigned, kCount / 2>>(pack).part[i / 2];
    return convert<To>(bit_cast<float>(i % 2 == 0 ? word << 16 : word & 0xffff0000U));
  } else {
    return convert<To>(pack.part[i]);
  }
}

// Narrow floats are made two to an instruction.
template <class To, class From, int kCount>
WB_INLINE Pack<To, kCount> narrowed(const From (&values)[kCount]) {
  if constexpr (kIsFloat16<To> && kIsFloat<From>) {
    return convert_all<To>(values);
  } else if constexpr (kIsFloat8<To> && kIsFloat<From> && kCount % 2 == 0) {
    Pack<Pack<To, 2>, kCount / 2> pairs;
    WB_UNROLL
    for (int i = 0; i < kCount; i += 2) {
      pairs.part[i / 2] = to_float8s<To::kExponent>(static_cast<float>(values[i]), static_cast<float>(values[i + 1]));
    }
    return bit_cast<Pack<To, kCount>>(pairs);
  } else {
    Pack<To, kCount> pack;
    WB_UNROLL
    for (int i = 0; i < kCount; ++i) pack.part[i] = convert<To>(values[i]);
    return pack;
  }
}

// Part 0 or 1 of a number that is to have kParts of them.
template <int kParts, class T>
WB_INLINE auto part_of(T value, int part) {
  if constexpr (kIsComplex<T>) {
    static_assert(kParts == 2,
                  "the code gives a complex number where a real one is needed: return a real, or change otype=");
    return part == 0 ? value.re : value.im;
  } else {
    return part == 0 ? value : T{};
  }
}

template <int kParts, class T>
WB_INLINE auto from_parts(const T* parts) {
  if constexpr (kParts == 2) {
    return complex<T>{parts[0], parts[1]};
  } else {
    return parts[0];
  }
}

}  // namespace ends

// As `convert`, for real or complex numbers. A real will do for a complex one.
template <class To, class From>
WB_INLINE To as_value(From value) {
  if constexpr (ends::kIsComplex<To>) {
    using Real = decltype(To::re);
    return {convert<Real>(ends::part_of<2>(value, 0)), convert<Real>(ends::part_of<2>(value, 1))};
  } else {
    static_assert(!ends::kIsComplex<From>, "the code gives a complex number where a real one is needed");
    return convert<To>(value);
  }
}

}  // namespace wb
