#include "tools/cli/code_arguments.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "engine/files/refuse.hpp"
#include "engine/npy/npy.hpp"

namespace wingbeat::cli {
namespace {

// In the file's own dtype, but in C order and this machine's byte order.
std::vector<std::byte> read_array(const std::string& path) {
  const npy::NpyArray array = npy::read_npy(path);
  const npy::Shape& shape = array.header.shape;
  npy::Dtype native = array.header.dtype;
  native.swapped = false;
  if (native.scalar_bytes > sizeof(double))
    files::refuse("'{}' holds long doubles, which a GPU lacks: save float64", path);
  std::vector<std::byte> bytes(array.data.size());
  npy::convert(shape, array.header.format(), array.data.data(), {native, npy::packed_strides(shape)}, bytes.data());
  return bytes;
}

template <class Number>
bool parse_as(std::string_view text, std::vector<std::byte>& bytes) {
  Number value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const auto* const first = reinterpret_cast<const std::byte*>(&value);
  bytes.assign(first, first + sizeof value);
  return error == std::errc{} && stop == text.data() + text.size();
}

std::vector<std::byte> parse_scalar(std::string_view text) {
  using Parser = bool (*)(std::string_view, std::vector<std::byte>&);
  constexpr std::pair<std::string_view, Parser> kTypes[] = {{"f32:", parse_as<float>},    {"f64:", parse_as<double>},
                                                            {"i32:", parse_as<int32_t>},  {"i64:", parse_as<int64_t>},
                                                            {"u32:", parse_as<uint32_t>}, {"u64:", parse_as<uint64_t>}};
  std::vector<std::byte> bytes;
  for (const auto& [prefix, parse] : kTypes) {
    if (text.starts_with(prefix) && parse(text.substr(prefix.size()), bytes)) return bytes;
  }
  files::refuse(
      "--scalar cannot be '{}': write f32, f64, i32, i64, u32 or u64, a colon and a value that fits, like f32:0.5",
      text);
}

}  // namespace

CodeArguments::CodeArguments(const std::vector<std::string>& array_paths, const std::vector<std::string>& scalars) {
  if (std::max(array_paths.size(), scalars.size()) > WINGBEAT_MAX_ARGUMENTS) {
    files::refuse("--array and --scalar can each be given {} times at most", WINGBEAT_MAX_ARGUMENTS);
  }
  for (const std::string& path : array_paths) arrays_.push_back(read_array(path));
  for (const std::string& text : scalars) scalars_.push_back(parse_scalar(text));
}

std::vector<Binding> CodeArguments::bindings() const {
  std::vector<Binding> all;
  all.reserve(arrays_.size() + scalars_.size());
  for (int i = 0; i < std::ssize(arrays_); ++i)
    all.push_back({WINGBEAT_ARRAY_ARGUMENT + i, arrays_[i].data(), arrays_[i].size()});
  for (int i = 0; i < std::ssize(scalars_); ++i)
    all.push_back({WINGBEAT_SCALAR_ARGUMENT + i, scalars_[i].data(), scalars_[i].size()});
  return all;
}

}  // namespace wingbeat::cli
