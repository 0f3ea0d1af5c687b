// Copying between arrays of different dtypes and layouts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "engine/npy/dtype.hpp"

namespace wingbeat::npy {

using Shape = std::vector<int64_t>;

int64_t element_count(const Shape& shape);

// Strides of a packed array whose dimensions are nested as `order` lists them, outermost first.
Shape packed_strides(const Shape& shape, const std::vector<size_t>& order);
Shape packed_strides(const Shape& shape, bool fortran_order = false);

// Strides count elements.
struct Format {
  Dtype dtype;
  Shape strides;
  int64_t low_stride = 0;  // If not zero, each element is a high limb, and its low one is this far on.
};

// Gives what to store for a whole number that the target cannot hold. `element` counts from the target's start.
using Wrap = std::function<long double(long double value, int64_t element)>;

// The target's dtype is one that `stored_dtype` gives. Overflow, a dropped imaginary part, and an integer that is
// inexact or out of range are refused, naming the element. So is an array that would underflow to nothing but zeros.
void convert(const Shape& shape, const Format& source, const std::byte* from, const Format& target, std::byte* to,
             const Wrap& wrap = {});

}  // namespace wingbeat::npy
