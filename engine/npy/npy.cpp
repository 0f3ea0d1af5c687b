#include "engine/npy/npy.hpp"

#include "engine/files/refuse.hpp"
#include "engine/npy/limits.hpp"

namespace wingbeat::npy {
namespace {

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
