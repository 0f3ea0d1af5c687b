// Makes a word of what the caller's load code returns, with the same residue. A plain conversion would wrap negative
// values and cut wide ones.
#pragma once

#include "codelets/ends/steps.hpp"

namespace wb {

// `kGetsNegatives` is for a signed itype=, whose negative values reach the code wrapped and may leave it so.
template <class Word, class FieldWord, int kModuli, long long kTableBytes, bool kGetsNegatives>
struct CongruentWord {
  template <class Result, class At>
  static WB_INLINE Word of(Result result, const At& at) {
    if constexpr (ends::kSame<Result, Word> && !kGetsNegatives) {
      return result;
    } else if constexpr (sizeof(Word) > sizeof(long long)) {
      static_assert(ends::kSame<Result, Word>, "load code for u256 must return a real, such as real{{5}}");
    } else if constexpr (__is_class(Result) || ends::kIsFloat<Result>) {
      const auto value = convert<double>(result);
      return value < 0 ? of_integer(convert<long long>(value), at) : of_integer(convert<unsigned long long>(value), at);
    } else if constexpr (kGetsNegatives && sizeof(Result) == sizeof(Word) && static_cast<Result>(-1) > 0) {
      const FieldWord p = 0 - constant<FieldWord>(kDivisorByte, at);
      const bool is_negative = result >> (8 * sizeof(Word) - 1) != 0 && result >= p;
      return is_negative ? result + constant<Word>(kMultipleByte, at) : result;
    } else {
      return of_integer(+result, at);
    }
  }

 private:
  template <class Constant, class At>
  static WB_INLINE Constant constant(int byte, const At& at) {
    const auto table = static_cast<unsigned long long>(at.row) % kModuli * kTableBytes;
    return *reinterpret_cast<const Constant*>(static_cast<const char*>(at.arguments.tables[0]) + table + byte);
  }

  template <class Integer, class At>
  static WB_INLINE Word of_integer(Integer value, const At& at) {
    const auto multiple = constant<Word>(kMultipleByte, at);
    if constexpr (sizeof(Integer) > sizeof(Word)) value %= static_cast<Integer>(multiple);
    return value < Integer{1} && value != 0 ? static_cast<Word>(value) + multiple : static_cast<Word>(value);
  }
};

}  // namespace wb
