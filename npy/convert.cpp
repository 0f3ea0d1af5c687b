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

// From a high limb to its low one, or zero.
int64_t low_byte(const Format& format) {
  const Dtype& dtype = format.dtype;
  return dtype.limbs == 2 ? static_cast<int64_t>(dtype.scalar_bytes)
                          : format.low_stride * static_cast<int64_t>(dtype.bytes());
}

struct Part {
  long double high = 0;
  long double low = 0;

  // Adding a zero would lose the sign of one.
  long double sum() const { return low == 0 ? high : high + low; }
};

Part read_part(const Format& source, const std::byte* from) {
  const int64_t low = low_byte(source);
  return {read_scalar(source.dtype, from), low == 0 ? 0 : read_scalar(source.dtype, from + low)};
}

// Limbs that the target can hold stay as they are, even if they overlap.
void write_part(const Format& target, Part value, std::byte* to, const Shape& index) {
  const int64_t low = low_byte(target);
  write_checked(target.dtype, low == 0 ? value.sum() : value.high, to, index);
  if (low == 0) return;
  const long double rest = std::isfinite(value.high) ? value.high - read_scalar(target.dtype, to) : 0;
  write_checked(target.dtype, rest + value.low, to + low, index);
}

void convert_element(const Format& source, const std::byte* from, const Format& target, std::byte* to,
                     const Shape& index) {
  if (source.dtype == target.dtype && source.low_stride == 0 && target.low_stride == 0) {
    std::memcpy(to, from, target.dtype.bytes());
    return;
  }
  write_part(target, read_part(source, from), to, index);
  const Part imaginary = source.dtype.is_complex ? read_part(source, from + source.dtype.bytes() / 2) : Part{};
  if (target.dtype.is_complex) {
    write_part(target, imaginary, to + target.dtype.bytes() / 2, index);
  } else if (imaginary.sum() != 0) {
    refuse("the input's element [{}] has the imaginary part {:g}, but the problem takes real data: save the real part",
           fmt::join(index, ", "), imaginary.sum());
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
    convert_element(source, from + source_offset * source.dtype.bytes(), target,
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
