// PNG files for the examples, through libpng.
#pragma once

#include <png.h>

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/files/files.hpp"
#include "engine/files/refuse.hpp"

namespace examples {

// Rows of interleaved 8-bit sRGB channels: grey, grey and alpha, RGB or RGBA.
struct Image {
  int64_t height = 0;
  int64_t width = 0;
  int64_t channels = 1;
  std::vector<uint8_t> samples;

  bool has_alpha() const { return channels % 2 == 0; }
};

inline Image read_png(const std::string& path) {
  constexpr int64_t kMostPixels = int64_t{1} << 28;
  png_image png{.version = PNG_IMAGE_VERSION};
  const auto check = [&](int succeeded) {
    if (succeeded == 0) wingbeat::files::refuse("cannot read '{}' as a PNG image: {}", path, png.message);
  };
  check(png_image_begin_read_from_file(&png, path.c_str()));
  png.format &= PNG_FORMAT_FLAG_COLOR | PNG_FORMAT_FLAG_ALPHA;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  Image image{png.height, png.width, PNG_IMAGE_PIXEL_CHANNELS(png.format), {}};
  if (image.height * image.width > kMostPixels) {
    png_image_free(&png);
    wingbeat::files::refuse("'{}' has over {} pixels: use a smaller image", path, kMostPixels);
  }
  image.samples.resize(image.height * image.width * image.channels);
  check(png_image_finish_read(&png, nullptr, image.samples.data(), 0, nullptr));
  return image;
}

// The file appears whole or not at all.
inline void write_png(const std::string& path, const Image& image) {
  png_image png{
      .version = PNG_IMAGE_VERSION,
      .width = static_cast<png_uint_32>(image.width),
      .height = static_cast<png_uint_32>(image.height),
      .format = (image.channels > 2 ? PNG_FORMAT_FLAG_COLOR : 0) | (image.has_alpha() ? PNG_FORMAT_FLAG_ALPHA : 0)};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::vector<std::byte> bytes(size);
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, image.samples.data(), 0, nullptr) == 0) {
    throw std::runtime_error(fmt::format("cannot write '{}' as a PNG image: {}", path, png.message));
  }
  wingbeat::files::write_file(path, {std::span(bytes).first(size)});
}

}  // namespace examples
