// NumPy's .npy files, versions 1.0 to 3.0.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "npy/convert.hpp"

namespace wingbeat::npy {

struct NpyHeader {
  Dtype dtype;
  Shape shape;
  bool fortran_order = false;

  Format format() const { return {dtype, packed_strides(shape, fortran_order)}; }
};

struct NpyArray {
  NpyHeader header;
  std::vector<std::byte> data;
};

// Reads the Python dictionary that follows the magic string and the length.
NpyHeader parse_npy_header(std::string_view text);

// As Python prints a tuple.
std::string shape_text(const Shape& shape);

NpyArray read_npy(const std::string& path, size_t most_elements = SIZE_MAX);

// In C order. The dtype is one that `stored_dtype` gives.
void write_npy(const std::string& path, const Dtype& dtype, const Shape& shape, std::span<const std::byte> data);

}  // namespace wingbeat::npy
