// Number formats, in files and in the library's buffers.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace wingbeat::npy {

struct Dtype {
  enum class Kind { boolean, signed_integer, unsigned_integer, floating, bfloat, e4m3, e5m2 };
  Kind kind = Kind::floating;
  size_t scalar_bytes = 4;
  bool is_complex = false;
  bool swapped = false;  // Not in this machine's byte order.
  size_t limbs = 1;      // Two for a double word, whose real and imaginary parts are each (high, low).

  size_t bytes() const { return (is_complex ? 2 : 1) * limbs * scalar_bytes; }
  bool is_integer() const { return kind == Kind::signed_integer || kind == Kind::unsigned_integer; }
  bool operator==(const Dtype&) const = default;
};

// NumPy's spelling, such as "<c8". Only native floats and integers can be written that way.
Dtype parse_descr(std::string_view descr);
std::string descr_of(const Dtype& dtype);

// The problem text's spelling, such as "bf16". For "u256" it is the dtype of one limb.
Dtype stored_dtype(std::string_view type, bool is_complex);
std::string type_name(const Dtype& dtype);

// A long double holds every value of every dtype exactly, so a conversion rounds once.
long double read_scalar(const Dtype& dtype, const std::byte* from);
// Rounds to the nearest value of a native float dtype. Past the largest, that is infinity, or NaN for e4m3. An integer
// must fit.
void write_scalar(const Dtype& dtype, long double value, std::byte* to);

}  // namespace wingbeat::npy
