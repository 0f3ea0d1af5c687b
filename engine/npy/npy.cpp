#include "engine/npy/npy.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "engine/files/refuse.hpp"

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

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kDataAlignment = 64;

std::string_view as_text(const std::vector<std::byte>& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

size_t read_header_length(files::InputFile& file) {
  const std::vector<std::byte> start = file.read(kMagic.size() + 2, ".npy signature");
  if (as_text(start).starts_with("PK")) files::refuse("it is a .npz or zip archive: save one array with numpy.save");
  if (!as_text(start).starts_with(kMagic)) files::refuse("it is not a .npy file: save the array with numpy.save");
  const int major = std::to_integer<int>(start[kMagic.size()]);
  const int minor = std::to_integer<int>(start.back());
  if (major < 1 || major > 3 || minor != 0) {
    files::refuse("it has .npy version {}.{}, and the known ones are 1.0, 2.0 and 3.0", major, minor);
  }
  const std::vector<std::byte> digits = file.read(major == 1 ? 2 : 4, "header length");
  size_t length = 0;
  for (size_t digit = 0; digit < digits.size(); ++digit) length |= std::to_integer<size_t>(digits[digit]) << 8 * digit;
  if (length > kMaxHeaderBytes)
    files::refuse("its header claims {} bytes, and the limit is {}", length, kMaxHeaderBytes);
  return length;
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

Shape NpyHeader::stored_shape() const {
  Shape stored = shape;
  if (has_limb_axis) stored.push_back(2);
  return stored;
}

Format NpyHeader::format() const {
  Format format{dtype, packed_strides(stored_shape(), fortran_order)};
  if (has_limb_axis) format.low_stride = format.strides.back();
  format.strides.resize(shape.size());
  return format;
}

void NpyHeader::take_limb_axis(std::string_view what) {
  if (shape.empty() || shape.back() != 2) {
    files::refuse("--limbs needs a last axis of (high, low), and the {}'s shape is {}: leave it out", what,
                  shape_text(shape));
  }
  shape.pop_back();
  has_limb_axis = true;
}

NpyArray read_npy(const std::string& path, size_t most_elements, files::Pipes pipes) {
  try {
    files::InputFile file(path, pipes);
    NpyHeader header = parse_npy_header(as_text(file.read(read_header_length(file), "header")));
    const auto count = static_cast<size_t>(element_count(header.shape));
    if (count > most_elements)
      files::refuse("its shape {} has over {} elements, which is the limit", shape_text(header.shape), most_elements);
    const size_t bytes = count * header.dtype.bytes();
    return {std::move(header), file.read(bytes, "data")};
  } catch (const files::Refusal& error) {
    files::refuse("cannot read '{}': {}", path, error.what());
  }
}

std::vector<double> doubles_of(const NpyArray& array) {
  const Shape& shape = array.header.shape;
  std::vector<double> values(element_count(shape));
  convert(shape, array.header.format(), array.data.data(), {stored_dtype("f64", false), packed_strides(shape)},
          reinterpret_cast<std::byte*>(values.data()));
  return values;
}

files::Draft draft_npy(const std::string& path, const Dtype& dtype, const Shape& shape,
                       std::span<const std::byte> data) {
  std::string dictionary =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", descr_of(dtype), shape_text(shape));
  const size_t unpadded = kMagic.size() + 4 + dictionary.size();
  dictionary += std::string(kDataAlignment - 1 - unpadded % kDataAlignment, ' ') + '\n';
  const std::string version_and_length{1, 0, static_cast<char>(dictionary.size() & 0xff),
                                       static_cast<char>(dictionary.size() >> 8)};
  const std::string header = std::string(kMagic) + version_and_length + dictionary;
  return {path, {std::as_bytes(std::span(header)), data}};
}

}  // namespace wingbeat::npy
