// The arithmetic that a graph's stages compute in. Each choice names a type in codelets/rings or codelets/fields.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/common/scalar.hpp"
#include "engine/mapping/mapping.hpp"

namespace wingbeat::engine {

// All that a kernel knows of its primes, so that the primes of one class share kernels.
struct Field {
  Arithmetic arithmetic = Arithmetic::shoup;
  Scalar word = Scalar::u64;     // Narrower than the data when the primes allow it.
  int headroom = 1;              // How many times the largest prime fits a word, up to 16. 1 keeps every value reduced.
  int64_t moduli = 1;            // The rows of the batch take them in turn.
  bool has_small_prime = false;  // One under 2^32, for 64-bit data.
  bool takes_signed_words = false;

  // Whether Shoup's quotient may skip its low partial products. Results then reach 4p, which needs headroom.
  bool is_rough() const { return arithmetic == Arithmetic::shoup && word == Scalar::u64 && headroom >= 8; }
  int factor_bytes() const { return bytes_of(word) * (arithmetic == Arithmetic::shoup ? 2 : 1); }
};

struct Ring {
  Scalar compute = Scalar::f32;
  Scalar data = Scalar::f32;  // The caller's type.
  bool is_complex = false;
  bool rounds_each_stage = false;  // To the caller's type.
  Precision precision;
  Scalar imitates = Scalar::f32;  // The hardware format that an emulated float must be able to match bit for bit.
  std::optional<Field> field;

  int64_t moduli() const { return field ? field->moduli : 1; }
  int twiddle_bytes() const { return field ? field->factor_bytes() : 2 * bytes_of(compute); }

  // Whether a DFT of this radix shifts instead of multiplying (codelets/units/shift_dft.hpp). Under radix 8, that costs
  // more than it saves.
  bool has_shift_unit(int64_t radix) const {
    return field && field->arithmetic == Arithmetic::goldilocks && field->moduli == 1 &&
           (radix == 8 || radix == 16 || radix == 32);
  }
};

}  // namespace wingbeat::engine
