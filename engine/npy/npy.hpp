// NumPy's .npy files, versions 1.0 to 3.0.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/files/files.hpp"
#include "engine/npy/convert.hpp"

namespace wingbeat::npy {

// The most that a file may claim. docs/limits.md lists these.
inline constexpr size_t kMaxHeaderBytes = size_t{1} << 20;
inline constexpr size_t kMaxDimensions = 64;  // As in NumPy.
inline constexpr int kLog2MaxElements = 48;   // Leaves room for padding and wider types in 63 bits.

struct NpyHeader {
  Dtype dtype;
  Shape shape;
  bool fortran_order = false;
  bool has_limb_axis = false;  // The file has a last axis of (high, low), which `shape` leaves out.

  Shape stored_shape() const;
  Format format() const;
  // For a file that was read with that axis in `shape`. `what` names it if it has none.
  void take_limb_axis(std::string_view what);
};

struct NpyArray {
  NpyHeader header;
  std::vector<std::byte> data;
};

// Reads the Python dictionary that follows the magic string and the length.
NpyHeader parse_npy_header(std::string_view text);

// As Python prints a tuple.
std::string shape_text(const Shape& shape);

NpyArray read_npy(const std::string& path, size_t most_elements = SIZE_MAX, files::Pipes pipes = files::Pipes::allowed);

// The array's values in C order. Refuses an imaginary part that is not zero.
std::vector<double> doubles_of(const NpyArray& array);

// In C order. The dtype is one that `stored_dtype` gives.
files::Draft draft_npy(const std::string& path, const Dtype& dtype, const Shape& shape,
                       std::span<const std::byte> data);
inline void write_npy(const std::string& path, const Dtype& dtype, const Shape& shape,
                      std::span<const std::byte> data) {
  draft_npy(path, dtype, shape, data).publish();
}

}  // namespace wingbeat::npy
