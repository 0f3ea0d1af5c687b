#include <algorithm>
#include <charconv>
#include <set>

#include "engine/files/refuse.hpp"
#include "engine/npy/limits.hpp"
#include "engine/npy/npy.hpp"

namespace wingbeat::npy {
namespace {

constexpr size_t kLongestString = 64;

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  bool accept(std::string_view token) {
    skip_spaces();
    const bool present = text_.substr(position_).starts_with(token);
    if (present) position_ += token.size();
    return present;
  }

  void expect(std::string_view token) {
    if (!accept(token)) damaged(token);
  }

  void expect_end() {
    skip_spaces();
    if (position_ != text_.size()) damaged("its end");
  }

  // Calls `item` for each entry of a comma-separated list, which may end in a comma.
  template <class Item>
  void list(std::string_view open, std::string_view close, const Item& item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    const bool double_quoted = accept("\"");
    if (!double_quoted) expect("'");
    const size_t end = text_.find(double_quoted ? '"' : '\'', position_);
    const std::string_view value = text_.substr(position_, end - position_);
    const bool printable = std::all_of(value.begin(), value.end(), [](char c) { return c >= ' ' && c <= '~'; });
    if (end == std::string_view::npos || value.size() > kLongestString || !printable) damaged("a short string");
    position_ = end + 1;
    return value;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) damaged("True or False");
    return false;
  }

  int64_t length() {
    skip_spaces();
    int64_t value = 0;
    const auto [stop, error] = std::from_chars(text_.data() + position_, text_.data() + text_.size(), value);
    if (error != std::errc{} || value < 0) damaged("a length");
    position_ = stop - text_.data();
    accept("L");  // Python 2's long.
    return value;
  }

  [[noreturn]] void damaged(std::string_view expected) const {
    files::refuse("its header is damaged (expected {} at character {}): save it again with numpy.save", expected,
                  position_);
  }

 private:
  void skip_spaces() { position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size()); }

  std::string_view text_;
  size_t position_ = 0;
};

void check_limits(const Shape& shape) {
  if (shape.size() > kMaxDimensions)
    files::refuse("it has {} dimensions, and the limit is {}", shape.size(), kMaxDimensions);
  int64_t room = int64_t{1} << kLog2MaxElements;
  for (const int64_t length : shape) room /= std::max<int64_t>(length, 1);
  if (room == 0) files::refuse("its shape {} is past the limit of 2^{} elements", shape_text(shape), kLog2MaxElements);
}

}  // namespace

std::string shape_text(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

NpyHeader parse_npy_header(std::string_view text) {
  NpyHeader header;
  Scanner scanner(text);
  std::set<std::string_view> missing{"descr", "fortran_order", "shape"};
  scanner.list("{", "}", [&] {
    const std::string_view key = scanner.string();
    if (missing.erase(key) == 0) scanner.damaged("descr, fortran_order and shape, once each");
    scanner.expect(":");
    if (key == "descr") {
      if (scanner.accept("[")) files::refuse("its dtype is structured: save one numeric field as a plain array");
      header.dtype = parse_descr(scanner.string());
    } else if (key == "shape") {
      scanner.list("(", ")", [&] { header.shape.push_back(scanner.length()); });
    } else {
      header.fortran_order = scanner.boolean();
    }
  });
  if (!missing.empty()) scanner.damaged(*missing.begin());
  scanner.expect_end();
  check_limits(header.shape);
  return header;
}

}  // namespace wingbeat::npy
