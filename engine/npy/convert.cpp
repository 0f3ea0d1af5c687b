#include "engine/npy/convert.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

#include "engine/files/refuse.hpp"

namespace wingbeat::npy {
namespace {

// The distance from a double word's high limb to its low one. Zero for other numbers.
int64_t low_byte(const Format& format) {
  const Dtype& dtype = format.dtype;
  return dtype.limbs == 2 ? static_cast<int64_t>(dtype.scalar_bytes)
                          : format.low_stride * static_cast<int64_t>(dtype.bytes());
}

struct Part {
  long double high = 0;
  long double low = 0;

  // Adding a zero low limb would turn -0 into +0.
  long double sum() const { return low == 0 ? high : high + low; }
};

Part read_part(const Format& source, const std::byte* from) {
  const int64_t low = low_byte(source);
  return {read_scalar(source.dtype, from), low == 0 ? 0 : read_scalar(source.dtype, from + low)};
}

class Conversion {
 public:
  Conversion(const Format& source, const Format& target, std::byte* to, const Wrap& wrap, const Shape& index)
      : source_(source), target_(target), start_(to), wrap_(wrap), index_(index) {}

  void convert_element(const std::byte* from, std::byte* to) {
    if (source_.dtype == target_.dtype && source_.low_stride == 0 && target_.low_stride == 0) {
      std::memcpy(to, from, target_.dtype.bytes());
      return;
    }
    write_part(read_part(source_, from), to);
    const Part imaginary = source_.dtype.is_complex ? read_part(source_, from + source_.dtype.bytes() / 2) : Part{};
    if (target_.dtype.is_complex) {
      write_part(imaginary, to + target_.dtype.bytes() / 2);
    } else if (imaginary.sum() != 0) {
      files::refuse(
          "the input's element [{}] has the imaginary part {:g}, but the problem takes real data: save the real part",
          fmt::join(index_, ", "), imaginary.sum());
    }
  }

  // Single values may underflow, as in any rounding, but an array that would become all zeros is refused.
  void check_something_is_left() const {
    std::array<std::byte, sizeof(double)> stored{};
    if (largest_ == 0) return;
    write_scalar(target_.dtype, largest_, stored.data());
    if (read_scalar(target_.dtype, stored.data()) != 0) return;
    files::refuse("the input's largest magnitude is {:g}, which underflows {}: use a wider type, or scale the data",
                  largest_, type_name(target_.dtype));
  }

 private:
  // Limbs that the target can hold stay as they are, even if they overlap.
  void write_part(Part value, std::byte* to) {
    const int64_t low = low_byte(target_);
    write_checked(low == 0 ? value.sum() : value.high, to);
    if (low == 0) return;
    const long double rest = std::isfinite(value.high) ? value.high - read_scalar(target_.dtype, to) : 0;
    write_checked(rest + value.low, to + low);
  }

  void write_checked(long double value, std::byte* to) {
    constexpr long double kFitsEveryFloat = 448;
    const Dtype& dtype = target_.dtype;
    if (dtype.is_integer()) return write_scalar(dtype, fitting_integer(value, to), to);
    write_scalar(dtype, value, to);
    if (!std::isfinite(value)) return;
    largest_ = std::max(largest_, std::abs(value));
    if (std::abs(value) > kFitsEveryFloat && !std::isfinite(read_scalar(dtype, to))) {
      files::refuse("the input's element [{}] holds {:g}, which overflows {}: use a wider type, or scale the data",
                    fmt::join(index_, ", "), value, type_name(dtype));
    }
  }

  long double fitting_integer(long double value, const std::byte* to) const {
    const Dtype& dtype = target_.dtype;
    const bool is_signed = dtype.kind == Dtype::Kind::signed_integer;
    const uint64_t largest = UINT64_MAX >> (64 - 8 * dtype.scalar_bytes + (is_signed ? 1 : 0));
    const auto least = static_cast<int64_t>(is_signed ? ~largest : 0);
    const auto fits = [&](long double whole) { return whole >= least && whole <= largest; };
    const bool is_whole = std::isfinite(value) && value == std::floor(value);
    if (is_whole && fits(value)) return value;
    if (is_whole && wrap_) {
      const long double wrapped = wrap_(value, (to - start_) / static_cast<int64_t>(dtype.bytes()));
      if (fits(wrapped)) return wrapped;
    }
    files::refuse("the input's element [{}] holds {:.20g}, and {} takes whole numbers{}: convert the data first",
                  fmt::join(index_, ", "), value, type_name(dtype),
                  wrap_ && !is_whole ? "" : fmt::format(" from {} to {}", least, largest));
  }

  const Format& source_;
  const Format& target_;
  const std::byte* start_;
  const Wrap& wrap_;
  const Shape& index_;
  long double largest_ = 0;  // Of the finite floats.
};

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

void convert(const Shape& shape, const Format& source, const std::byte* from, const Format& target, std::byte* to,
             const Wrap& wrap) {
  Shape index(shape.size());
  Conversion conversion(source, target, to, wrap, index);
  int64_t source_offset = 0;
  int64_t target_offset = 0;
  for (int64_t left = element_count(shape); left > 0; --left) {
    conversion.convert_element(from + source_offset * source.dtype.bytes(), to + target_offset * target.dtype.bytes());
    for (size_t dimension = shape.size(); dimension-- > 0;) {
      const int64_t step = index[dimension] + 1 < shape[dimension] ? 1 : -index[dimension];
      index[dimension] += step;
      source_offset += step * source.strides[dimension];
      target_offset += step * target.strides[dimension];
      if (step == 1) break;
    }
  }
  conversion.check_something_is_left();
}

}  // namespace wingbeat::npy
