// An array whose place and type are data.
#pragma once

#include "codelets/memory.hpp"
#include "codelets/starter/machine.hpp"

namespace wb::starter {

template <class Ring>
inline constexpr bool kIsComplex = sizeof(typename Ring::Value) > sizeof(typename Ring::Real);
template <class Ring>
inline constexpr bool kIsWhole = typename Ring::Real(0.5) == 0;

enum class Direction { read, write };

// An array's elements, converted and scaled as `Elements` does it. A complex ring holds a real one as a value whose
// imaginary part is zero.
template <class Ring>
struct Memory {
  using Real = typename Ring::Real;
  using Value = typename Ring::Value;

  char* buffer;  // Null for shared memory.
  long long second_part;
  Real factor;
  Stored stored;
  bool skips_l1;
  bool is_scaled;

  static WB_INLINE Memory of(const Block<Ring>& block, const Access& access) {
    const Arguments& arguments = block.arguments;
    const void* const buffer = access.place == Place::source   ? arguments.source
                               : access.place == Place::target ? arguments.target
                               : access.place == Place::fifo   ? arguments.fifo
                               : access.place == Place::filter ? arguments.filter
                                                               : nullptr;
    return {static_cast<char*>(const_cast<void*>(buffer)),
            access.second_part,
            access.factor < 0 ? Real{} : block.factor(access.factor),
            access.stored,
            access.skips_l1,
            access.factor >= 0};
  }

  template <Direction kDirection>
  WB_INLINE Value move(long long offset, Value value) const {
    if constexpr (kDirection == Direction::write) write(offset, value);
    return kDirection == Direction::write ? value : read(offset);
  }

  WB_INLINE Value read(long long offset) const {
    Value value{};
    with_scalar([&](auto scalar) {
      const Real first = Convert<Real>::from(fetch(scalar, offset));
      if constexpr (kIsComplex<Ring>) {
        value =
            Ring{}.make(first, second_part == 0 ? Real{} : Convert<Real>::from(fetch(scalar, offset + second_part)));
      } else {
        value = first;
      }
    });
    return scaled(value);
  }

  WB_INLINE void write(long long offset, Value value) const {
    value = scaled(value);
    with_scalar([&](auto scalar) {
      using Scalar = decltype(scalar);
      if constexpr (kIsComplex<Ring>) {
        deposit(offset, Convert<Scalar>::from(Ring{}.real(value)));
        if (second_part != 0) deposit(offset + second_part, Convert<Scalar>::from(Ring{}.imaginary(value)));
      } else {
        deposit(offset, Convert<Scalar>::from(value));
      }
    });
  }

 private:
  template <class Work>
  WB_INLINE void with_scalar(Work work) const {
    if constexpr (kIsWhole<Ring>) {
      stored == Stored::u32 ? work(0U) : work(0ULL);
    } else if (stored == Stored::f32 || stored == Stored::f64) {
      stored == Stored::f32 ? work(0.0F) : work(0.0);
    } else {
      stored == Stored::f16 ? work(Half{}) : work(BFloat{});
    }
  }

  template <class Scalar>
  WB_INLINE Scalar fetch(Scalar, long long offset) const {
    if (buffer == nullptr) return load_shared<Scalar>(static_cast<int>(offset * sizeof(Scalar)));
    const Scalar* const address = reinterpret_cast<const Scalar*>(buffer) + offset;
    return skips_l1 ? load_global<Caching::l2>(address) : load_global<Caching::normal>(address);
  }

  template <class Scalar>
  WB_INLINE void deposit(long long offset, Scalar scalar) const {
    if (buffer == nullptr) return store_shared(static_cast<int>(offset * sizeof(Scalar)), scalar);
    store_global<Caching::normal>(reinterpret_cast<Scalar*>(buffer) + offset, scalar);
  }

  WB_INLINE Value scaled(Value value) const {
    if constexpr (kIsComplex<Ring>) {
      return is_scaled ? Ring{}.amplify(value, factor) : value;
    } else {
      return is_scaled ? Ring{}.product(value, factor) : value;
    }
  }
};

}  // namespace wb::starter
