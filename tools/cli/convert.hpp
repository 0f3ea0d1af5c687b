// Copying between arrays of different dtypes and layouts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tools/cli/dtype.hpp"

namespace wingbeat::cli {

using Shape = std::vector<int64_t>;

int64_t element_count(const Shape& shape);

// Strides of a packed array whose dimensions are nested as `order` lists them, outermost first.
Shape packed_strides(const Shape& shape, const std::vector<size_t>& order);
Shape packed_strides(const Shape& shape, bool fortran_order = false);

// Strides count elements.
struct Format {
  Dtype dtype;
  Shape strides;
};

// The target's dtype is a native float. Overflow and a dropped imaginary part are refused, naming the element.
void convert(const Shape& shape, const Format& source, const std::byte* from, const Format& target, std::byte* to);

}  // namespace wingbeat::cli
