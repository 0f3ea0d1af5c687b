#include "npy/convert.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>

#include "npy/refuse.hpp"

namespace wingbeat::npy {
namespace {

void write_checked(const Dtype& dtype, long double value, std::byte* to, const Shape& index) {
  constexpr long double kFitsEveryFloat = 448;
  if (dtype.is_integer()) {
    const bool is_signed = dtype.kind == Dtype::Kind::signed_integer;
    const uint64_t largest = UINT64_MAX >> (64 - 8 * dtype.scalar_bytes + (is_signed ? 1 : 0));
    const auto least = static_cast<int64_t>(is_signed ? ~largest : 0);
    if (value < least || value > largest || value != std::floor(value)) {
      refuse("the input's element [{}] holds {:.20g}, and {} takes whole numbers from {} to {}: convert the data first",
             fmt::join(index, ", "), value, type_name(dtype), least, largest);
    }
  }
  write_scalar(dtype, value, to);
  if (std::abs(value) > kFitsEveryFloat && std::isfinite(value) && !std::isfinite(read_scalar(dtype, to))) {
    refuse("the input's element [{}] holds {:g}, which overflows {}: use a wider type, or scale the data",
           fmt::join(index, ", "), value, type_name(dtype));
  }
}

void convert_element(const Dtype& source, const std::byte* from, const Dtype& target, std::byte* to,
                     const Shape& index) {
  if (source == target) {
    std::memcpy(to, from, target.bytes());
    return;
  }
  write_checked(target, read_scalar(source, from), to, index);
  const long double imaginary = source.is_complex ? read_scalar(source, from + source.scalar_bytes) : 0;
  if (target.is_complex) {
    write_checked(target, imaginary, to + target.scalar_bytes, index);
  } else if (imaginary != 0) {
    refuse("the input's element [{}] has the imaginary part {:g}, but the problem takes real data: save the real part",
           fmt::join(index, ", "), imaginary);
  }
}

}  // namespace

int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

Shape packed_strides(const Shape& shape, const std::vector<size_t>& order) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (size_t level = order.size(); level-- > 0;) {
    strides[order[level]] = stride;
    stride *= std::max<int64_t>(shape[order[level]], 1);
  }
  return strides;
}

Shape packed_strides(const Shape& shape, bool fortran_order) {
  std::vector<size_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (fortran_order) std::reverse(order.begin(), order.end());
  return packed_strides(shape, order);
}

void convert(const Shape& shape, const Format& source, const std::byte* from, const Format& target, std::byte* to) {
  Shape index(shape.size());
  int64_t source_offset = 0;
  int64_t target_offset = 0;
  for (int64_t left = element_count(shape); left > 0; --left) {
    convert_element(source.dtype, from + source_offset * source.dtype.bytes(), target.dtype,
                    to + target_offset * target.dtype.bytes(), index);
    for (size_t dimension = shape.size(); dimension-- > 0;) {
      const int64_t step = index[dimension] + 1 < shape[dimension] ? 1 : -index[dimension];
      index[dimension] += step;
      source_offset += step * source.strides[dimension];
      target_offset += step * target.strides[dimension];
      if (step == 1) break;
    }
  }
}

}  // namespace wingbeat::npy
