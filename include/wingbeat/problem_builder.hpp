// Problem text from typed values. Nothing is checked until a wingbeat::Problem is made from it.
//
//   ProblemBuilder(Operator::fft, {1080, 1920}, Type::f32).batch(32).inverse()
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <limits>
#include <locale>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace wingbeat {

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
  structured
};
enum class Type { f16, bf16, f32, f64, u32, u64 };
enum class Norm { backward, ortho, forward, none };

namespace detail {

template <class Enum, size_t Count>
std::string spelling(Enum value, const char* const (&names)[Count]) {
  const auto index = static_cast<size_t>(value);
  return index < Count ? names[index] : "?";
}

inline std::string joined(const std::vector<int64_t>& values, const char* separator) {
  std::string text;
  for (const int64_t value : values) text += (text.empty() ? "" : separator) + std::to_string(value);
  return text;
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
  return detail::spelling(op, {"fft", "rfft", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4",
                               "hadamard", "subset-zeta", "superset-zeta", "structured"});
}
inline std::string to_string(Type type) { return detail::spelling(type, {"f16", "bf16", "f32", "f64", "u32", "u64"}); }
inline std::string to_string(Norm norm) { return detail::spelling(norm, {"backward", "ortho", "forward", "none"}); }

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
  ProblemBuilder& norm(Norm value) { return set("norm", to_string(value)); }
  ProblemBuilder& compute(Type type) { return set("compute", to_string(type)); }
  ProblemBuilder& input_strides(const List& strides) { return set("istride", detail::joined(strides, ",")); }
  ProblemBuilder& output_strides(const List& strides) { return set("ostride", detail::joined(strides, ",")); }
  ProblemBuilder& input_distances(const List& distances) { return set("idist", detail::joined(distances, ",")); }
  ProblemBuilder& output_distances(const List& distances) { return set("odist", detail::joined(distances, ",")); }
  ProblemBuilder& scale(double factor) { return set("scale", detail::digits_of(factor)); }
  ProblemBuilder& base(int order) { return set("base", std::to_string(order)); }
  ProblemBuilder& base_file(const std::string& path) {
    std::ostringstream name;
    name << std::quoted(path, '"', '"');
    return set("base", name.str());
  }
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
  ProblemBuilder& flag(const std::string& name, bool on) {
    words_.erase(name);
    if (on) words_[name] = name;
    return *this;
  }

  std::string head_;
  std::map<std::string, std::string> words_;
};

}  // namespace wingbeat
