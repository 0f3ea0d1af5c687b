// Problem text from typed values. Nothing is checked until a wingbeat::Problem is made from it.
//
//   ProblemBuilder(Operator::fft, {1080, 1920}, Type::f32).batch(32).inverse()
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iomanip>
#include <limits>
#include <locale>
#include <map>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "wingbeat/double_word.hpp"
#include "wingbeat/library.hpp"

namespace wingbeat {

// In the order of the library's list, which spells them.
enum class Operator {
  fft,
  rfft,
  dct1,
  dct2,
  dct3,
  dct4,
  dst1,
  dst2,
  dst3,
  dst4,
  hadamard,
  subset_zeta,
  superset_zeta,
  structured,
  ntt,
  convolve,
  dht,
  circle,
  roundtrip,
  overlap_add
};
enum class Type { f16, bf16, f32, f64, u32, u64, u256, f32x2, f64x2 };
enum class Norm { backward, ortho, forward, none };
enum class Order { natural, reversed };
enum class ConvolutionMode { cyclic, full, same, valid, causal };
enum class Quantized { i8, f8e4m3, f8e5m2 };
enum class Field {
  goldilocks,
  goldilocks_plonky2,
  babybear,
  babybear_sppark,
  koalabear,
  bn254,
  bn254_halo2,
  bls12_381,
  ml_kem,
  ml_dsa,
  m31,  // These two are for circle.
  m31_plonky3
};

// A u256 as it lies in memory: the low limb first.
using Limbs = std::array<uint64_t, 4>;

// A modulus, root, coset or scale of an ntt: a built-in integer, limbs, or decimal or "0x" text.
class Integer {
 public:
  template <class Value, class = std::enable_if_t<std::is_integral_v<Value>>>
  Integer(Value value) : text_(std::to_string(value)) {}
  Integer(std::string digits) : text_(std::move(digits)) {}
  Integer(const char* digits) : text_(digits) {}
  Integer(const Limbs& limbs) : text_("0x") {
    for (size_t digit = 64; digit-- > 0;) text_ += "0123456789abcdef"[limbs[digit / 16] >> (digit % 16 * 4) & 15];
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

namespace detail {

template <class Enum, size_t Count>
std::string spelling(Enum value, const char* const (&names)[Count]) {
  const auto index = static_cast<size_t>(value);
  return index < Count ? names[index] : "?";
}

template <class Integers>
std::string joined(const Integers& values, const char* separator) {
  std::string text;
  for (const auto& value : values) text += (text.empty() ? "" : separator) + Integer(value).text();
  return text;
}

inline std::vector<Limbs> as_limbs(const std::vector<int64_t>& list) {
  std::vector<Limbs> values(list.size() / 4);
  for (size_t i = 0; i < list.size(); ++i) values[i / 4][i % 4] = static_cast<uint64_t>(list[i]);
  return values;
}

inline std::string digits_of(double value) {
  std::ostringstream digits;
  digits.imbue(std::locale::classic());
  digits.precision(std::numeric_limits<double>::max_digits10);
  digits << value;
  return digits.str();
}

}  // namespace detail

inline std::string to_string(Operator op) {
  const auto index = static_cast<size_t>(op);
  if (index >= detail::result_of<size_t>(wingbeat_operator_get_count)) return "?";
  return detail::result_of<const char*>(wingbeat_operator_get_name, index);
}
inline std::string to_string(Type type) {
  return detail::spelling(type, {"f16", "bf16", "f32", "f64", "u32", "u64", "u256", "f32x2", "f64x2"});
}
inline std::string to_string(Norm norm) { return detail::spelling(norm, {"backward", "ortho", "forward", "none"}); }
inline std::string to_string(Accuracy level) { return detail::spelling(level, {"low", "mid", "high"}); }
inline std::string to_string(Order order) { return detail::spelling(order, {"natural", "reversed"}); }
inline std::string to_string(ConvolutionMode mode) {
  return detail::spelling(mode, {"cyclic", "full", "same", "valid", "causal"});
}
inline std::string to_string(Quantized type) { return detail::spelling(type, {"i8", "f8e4m3", "f8e5m2"}); }
inline std::string to_string(Field field) {
  return detail::spelling(field, {"goldilocks", "goldilocks-plonky2", "babybear", "babybear-sppark", "koalabear",
                                  "bn254", "bn254-halo2", "bls12-381", "ml-kem", "ml-dsa", "m31", "m31-plonky3"});
}

// Setting an option again replaces it.
class ProblemBuilder {
 public:
  using List = std::vector<int64_t>;

  ProblemBuilder(Operator op, const List& shape, Type type)
      : head_(to_string(op) + " " + detail::joined(shape, "x") + " " + to_string(type)) {}

  ProblemBuilder& batch(int64_t count) { return batch(List{count}); }
  ProblemBuilder& batch(const List& counts) { return set("batch", detail::joined(counts, "x")); }
  ProblemBuilder& inverse(bool on = true) { return flag("inverse", on); }
  ProblemBuilder& in_place(bool on = true) { return flag("inplace", on); }
  ProblemBuilder& pad(bool on = true) { return flag("pad", on); }
  ProblemBuilder& centered(bool on = true) { return flag("centered", on); }
  ProblemBuilder& samples(const List& extents) { return set("samples", detail::joined(extents, "x")); }
  ProblemBuilder& modes(const List& extents) { return set("modes", detail::joined(extents, "x")); }
  ProblemBuilder& bins(const List& extents) { return set("bins", detail::joined(extents, "x")); }
  ProblemBuilder& conjugate(bool on = true) { return flag("conjugate", on); }
  ProblemBuilder& norm(Norm value) { return set("norm", to_string(value)); }
  ProblemBuilder& compute(Type type) { return set("compute", to_string(type)); }
  ProblemBuilder& emulate(int exponent_bits, int mantissa_bits) {
    return set("compute", "e" + std::to_string(exponent_bits) + "m" + std::to_string(mantissa_bits));
  }
  ProblemBuilder& widths_at_launch(bool on = true) { return on ? set("widths", "launch") : flag("widths", false); }
  ProblemBuilder& accuracy(Accuracy level) { return set("accuracy", to_string(level)); }
  ProblemBuilder& instrument(bool on = true) { return flag("instrument", on); }
  ProblemBuilder& input_strides(const List& strides) { return set("istride", detail::joined(strides, ",")); }
  ProblemBuilder& output_strides(const List& strides) { return set("ostride", detail::joined(strides, ",")); }
  ProblemBuilder& input_distances(const List& distances) { return set("idist", detail::joined(distances, ",")); }
  ProblemBuilder& output_distances(const List& distances) { return set("odist", detail::joined(distances, ",")); }
  ProblemBuilder& scale(double factor) { return set("scale", detail::digits_of(factor)); }
  ProblemBuilder& base(int order) { return set("base", std::to_string(order)); }
  ProblemBuilder& base_file(const std::string& path) { return set_file("base", path); }
  ProblemBuilder& transposed(bool on = true) { return flag("transposed", on); }
  ProblemBuilder& block(int64_t length) { return set("block", std::to_string(length)); }
  ProblemBuilder& round_each_stage(bool on = true) { return on ? set("round", "stage") : flag("round", false); }

  // One matrix {a, b, c, d}, or one for each stage.
  ProblemBuilder& matrices(const std::vector<std::array<double, 4>>& stages) {
    std::string list;
    for (const auto& matrix : stages) {
      if (!list.empty()) list += ";";
      for (size_t i = 0; i < matrix.size(); ++i) list += (i == 0 ? "" : ",") + detail::digits_of(matrix[i]);
    }
    return set("matrices", list);
  }

  // Steps on load and store. A stored type is such as "i16", "complex-f16" or "none".
  ProblemBuilder& window_file(const std::string& path) { return set_file("window", path); }
  ProblemBuilder& load_file(const std::string& path) { return set_file("load", path); }
  ProblemBuilder& store_file(const std::string& path) { return set_file("store", path); }
  ProblemBuilder& input_type(const std::string& name) { return set("itype", name); }
  ProblemBuilder& output_type(const std::string& name) { return set("otype", name); }
  ProblemBuilder& magnitude(bool on = true) { return flag("magnitude", on); }
  ProblemBuilder& power(bool on = true) { return flag("power", on); }
  ProblemBuilder& quantize(Quantized type) { return set("quantize", to_string(type)); }
  ProblemBuilder& group(int64_t length) { return set("group", std::to_string(length)); }

  // For convolve.
  ProblemBuilder& via(Operator op) { return set("via", to_string(op)); }
  ProblemBuilder& filter(const List& shape) { return set("filter", detail::joined(shape, "x")); }
  ProblemBuilder& filters(int64_t count) { return set("filters", std::to_string(count)); }
  ProblemBuilder& mode(ConvolutionMode value) { return set("mode", to_string(value)); }
  ProblemBuilder& correlate(bool on = true) { return flag("correlate", on); }
  ProblemBuilder& segment(const List& lengths) { return set("segment", detail::joined(lengths, "x")); }
  ProblemBuilder& skip(const List& counts) { return set("skip", detail::joined(counts, "x")); }
  ProblemBuilder& trim(const List& counts) { return set("trim", detail::joined(counts, "x")); }

  // For roundtrip, which takes `via` too, and for overlap_add.
  ProblemBuilder& fields(int taken, int given) { return set("fields", detail::joined(List{taken, given}, ",")); }
  ProblemBuilder& between_file(const std::string& path) { return set_file("between", path); }
  ProblemBuilder& hop(int64_t samples) { return set("hop", std::to_string(samples)); }
  ProblemBuilder& weighted(bool on = true) { return flag("weighted", on); }

  // For ntt, and some for circle. A list is in braces, or is any container of what an Integer is made from.
  ProblemBuilder& field(Field preset) { return set("field", to_string(preset)); }
  ProblemBuilder& modulus(const Integer& prime) { return set("modulus", prime.text()); }
  template <class Integers = std::initializer_list<Integer>>
  ProblemBuilder& moduli(const Integers& primes) {
    return set("modulus", detail::joined(primes, ","));
  }
  ProblemBuilder& root(const Integer& value) { return set("root", value.text()); }
  template <class Integers = std::initializer_list<Integer>>
  ProblemBuilder& roots(const Integers& values) {
    return set("root", detail::joined(values, ","));
  }
  ProblemBuilder& smallest_root() { return set("root", "smallest"); }
  ProblemBuilder& negacyclic(bool on = true) { return flag("negacyclic", on); }
  // The words of the input, or of a convolution's filter, are in two's complement.
  ProblemBuilder& signed_input(bool on = true) { return flag("isigned", on); }
  ProblemBuilder& signed_filter(bool on = true) { return flag("fsigned", on); }
  ProblemBuilder& coset(const Integer& shift) { return set("coset", shift.text()); }
  ProblemBuilder& extend(int64_t factor) { return set("extend", std::to_string(factor)); }
  ProblemBuilder& interpolate(bool on = true) { return flag("interpolate", on); }
  ProblemBuilder& input_order(Order order) { return set("iorder", to_string(order)); }
  ProblemBuilder& output_order(Order order) { return set("oorder", to_string(order)); }
  ProblemBuilder& scale(const Integer& factor) { return set("scale", factor.text()); }

  // Without this a 64-bit factor would be rounded to a double.
  template <class Value, class = std::enable_if_t<std::is_integral_v<Value>>>
  ProblemBuilder& scale(Value factor) {
    return scale(Integer(factor));
  }

  std::string text() const {
    std::string result = head_;
    for (const auto& option : words_) result += " " + option.second;
    return result;
  }

 private:
  ProblemBuilder& set(const std::string& name, const std::string& value) {
    words_[name] = name + "=" + value;
    return *this;
  }
  ProblemBuilder& set_file(const std::string& option, const std::string& path) {
    std::ostringstream name;
    name << std::quoted(path, '"', '"');
    return set(option, name.str());
  }
  ProblemBuilder& flag(const std::string& name, bool on) {
    words_.erase(name);
    if (on) words_[name] = name;
    return *this;
  }

  std::string head_;
  std::map<std::string, std::string> words_;
};

}  // namespace wingbeat
