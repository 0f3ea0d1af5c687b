// Every hardware access that a kernel makes. The emulator replaces this one file with a portable twin.
#pragma once

#define WB_INLINE __device__ __forceinline__
#define WB_OUTLINE __device__ __noinline__ inline
#define WB_UNROLL _Pragma("unroll")
#define WB_UNROLL_BY_4 _Pragma("unroll 4")
#define WB_UNROLL_BY_16 _Pragma("unroll 16")
#define WB_KERNEL(threads, blocks_per_sm, Argument) \
  extern "C" __global__ void __launch_bounds__(threads, blocks_per_sm) wingbeat_kernel(const Argument arguments)

#include "codelets/basics.hpp"

namespace wb {

// Opaque to the optimiser, which would otherwise keep one stage's addresses in registers for a later stage to reuse.
WB_INLINE int thread_index() {
  int index = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
#ifdef WB_ROW_THREADS  // The block is two-dimensional.
  index += WB_ROW_THREADS * threadIdx.y;
#endif
  return index;
}

WB_INLINE unsigned block_index() { return blockIdx.x; }
WB_INLINE void barrier() { __syncthreads(); }

// Waits until kThreads threads, in whole warps, have reached barrier kName, from 1 to 15. They may come by different
// lines.
template <int kName, int kThreads>
WB_INLINE void named_barrier() {
  asm volatile("barrier.sync %0, %1;" ::"n"(kName), "n"(kThreads) : "memory");
}

// The word of the lane whose number differs by `mask`. All 32 lanes of the warp make the call. It orders nothing.
WB_INLINE unsigned shuffle_xor(unsigned word, int mask) { return __shfl_xor_sync(~0U, word, mask); }

// The same number, of which the optimiser then knows nothing.
WB_INLINE long long opaque(long long number) {
  asm("" : "+l"(number));
  return number;
}

// A promise to the optimiser. The emulator checks it.
WB_INLINE void assume(bool fact) { __builtin_assume(fact); }

// Has the address computed by here, and not inside a later branch, where it would share no work with others.
WB_INLINE void settle(const void* address) { asm volatile("" ::"l"(address)); }

WB_INLINE float fma(float a, float b, float c) { return __fmaf_rn(a, b, c); }
WB_INLINE double fma(double a, double b, double c) { return __fma_rn(a, b, c); }

namespace hardware {

template <int kBytes>
struct Word;
template <>
struct Word<1> {
  using Type = unsigned char;
};
template <>
struct Word<2> {
  using Type = unsigned short;
};
template <>
struct Word<4> {
  using Type = unsigned;
};
template <>
struct Word<8> {
  using Type = uint2;
};
template <>
struct Word<16> {
  using Type = uint4;
};

#define WB_MULTIPLY_TILES(type)                                                  \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type            \
               ".f32 "                                                           \
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])      \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
#if __CUDA_ARCH__ >= 800
WB_INLINE void multiply_words(Half /*type*/, float (&sums)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
  WB_MULTIPLY_TILES("f16");
}
WB_INLINE void multiply_words(BFloat /*type*/, float (&sums)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
  WB_MULTIPLY_TILES("bf16");
}
#else
template <class Scalar>
void multiply_words(Scalar, float (&)[4], const unsigned (&)[4], const unsigned (&)[2]) = delete;
#endif
#undef WB_MULTIPLY_TILES

extern __shared__ __align__(16) unsigned char shared_memory[];

WB_INLINE unsigned shared_address(int byte) {
  return static_cast<unsigned>(__cvta_generic_to_shared(shared_memory + byte));
}

}  // namespace hardware

// T is 1, 2, 4, 8 or 16 bytes, and the address is aligned to that.
template <Caching kCaching, class T>
WB_INLINE T load_global(const T* address) {
  const auto* word = reinterpret_cast<const typename hardware::Word<sizeof(T)>::Type*>(address);
  if constexpr (kCaching == Caching::streamed) return bit_cast<T>(__ldcs(word));
  if constexpr (kCaching == Caching::l2) return bit_cast<T>(__ldcg(word));
  if constexpr (kCaching == Caching::constant) return bit_cast<T>(__ldg(word));
  return bit_cast<T>(*word);
}

// For 4 or 16 bytes that no launch writes. Unlike a constant load_global, repeats are merged, and so is the arithmetic
// on their results.
template <class T>
WB_INLINE T load_invariant(const T* address) {
  if constexpr (sizeof(T) == 4) {
    unsigned word = 0;
    asm("ld.global.nc.u32 %0, [%1];" : "=r"(word) : "l"(address));
    return bit_cast<T>(word);
  } else {
    static_assert(sizeof(T) == 16);
    Pack<unsigned long long, 2> words{};
    asm("ld.global.nc.v2.u64 {%0, %1}, [%2];" : "=l"(words.part[0]), "=l"(words.part[1]) : "l"(address));
    return bit_cast<T>(words);
  }
}

template <Caching kCaching, class T>
WB_INLINE void store_global(T* address, const T& value) {
  using Word = typename hardware::Word<sizeof(T)>::Type;
  if constexpr (kCaching == Caching::streamed) {
    __stcs(reinterpret_cast<Word*>(address), bit_cast<Word>(value));
  } else {
    *reinterpret_cast<Word*>(address) = bit_cast<Word>(value);
  }
}

// Asks for the line that holds `address` to be brought into L2.
WB_INLINE void prefetch(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

template <class T>
WB_INLINE T load_shared(int byte) {
  return *reinterpret_cast<const T*>(hardware::shared_memory + byte);
}

template <class T>
WB_INLINE void store_shared(int byte, const T& value) {
  *reinterpret_cast<T*>(hardware::shared_memory + byte) = value;
}

// Make an unsigned word of 4 or 8 bytes at least `least`, atomically. They order nothing.
template <class Word>
WB_INLINE void raise_shared(int byte, Word least) {
  atomicMax(reinterpret_cast<Word*>(hardware::shared_memory + byte), least);
}
template <class Word>
WB_INLINE void raise_global(Word* address, Word least) {
  atomicMax(address, least);
}

// The greater of a magnitude and a value's, or NaN if either is one.
WB_INLINE float greater_magnitude(float magnitude, float value) {
#if __CUDA_ARCH__ >= 800
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(magnitude) : "f"(fabsf(value)));
  return magnitude;
#else
  return __uint_as_float(max(__float_as_uint(magnitude), __float_as_uint(value) & 0x7fffffffU));
#endif
}

// Adds one and returns the old count. It orders nothing.
WB_INLINE unsigned draw_ticket(unsigned* counter) { return atomicAdd(counter, 1U); }

// These two are atomic too, and order nothing.
WB_INLINE void combine_global(Combine how, long long* word, long long value) {
  if (how == Combine::sum) atomicAdd(reinterpret_cast<unsigned long long*>(word), value);
  if (how == Combine::smallest) atomicMin(word, value);
  if (how == Combine::largest) atomicMax(word, value);
}

WB_INLINE void combine_shared(Combine how, int byte, int value) {
  int* const word = reinterpret_cast<int*>(hardware::shared_memory + byte);
  if (how == Combine::sum) atomicAdd(word, value);
  if (how == Combine::smallest) atomicMin(word, value);
  if (how == Combine::largest) atomicMax(word, value);
}

// Adds one, after every access that happened before it in this block.
WB_INLINE void signal(unsigned* counter) {
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
}

// Returns once `count` signals have arrived, and sees all that came before them.
WB_INLINE void await(const unsigned* counter, unsigned count) {
  unsigned seen = 0;
  do {
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
  } while (seen < count);
}

// The same two within a block, for a counter in shared memory.
WB_INLINE void signal_shared(int byte) {
  asm volatile("red.release.cta.shared.add.u32 [%0], 1;" ::"r"(hardware::shared_address(byte)) : "memory");
}

WB_INLINE void await_shared(int byte, unsigned count) {
  unsigned seen = 0;
  do {
    asm volatile("ld.acquire.cta.shared.u32 %0, [%1];" : "=r"(seen) : "r"(hardware::shared_address(byte)) : "memory");
  } while (seen < count);
}

// These four are instructions because the optimiser would make a comparison of the first, and regroup the others'
// sums.
WB_INLINE unsigned lesser(unsigned a, unsigned b) {
  asm("min.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}

// a * b + c
WB_INLINE unsigned multiply_low(unsigned a, unsigned b, unsigned c) {
  asm("mad.lo.u32 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  return c;
}

WB_INLINE unsigned multiply_high(unsigned a, unsigned b) {
  asm("mul.hi.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}

WB_INLINE unsigned long long multiply_wide(unsigned a, unsigned b) {
  unsigned long long product = 0;
  asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
}

#define WB_CARRYING(instruction) asm volatile(instruction ".u32 %0, %0, %1;" : "+r"(a) : "r"(b))
#define WB_CARRYING_PRODUCT(instruction) asm volatile(instruction ".u32 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b))

// The carry flag. Each call sets it, and takes it in if the chain `continues`. One chain runs at a time, and a chain
// only adds or only subtracts.
struct Carry {
  WB_INLINE unsigned add(unsigned a, unsigned b, bool continues) {
    if (continues) WB_CARRYING("addc.cc");
    if (!continues) WB_CARRYING("add.cc");
    return a;
  }
  WB_INLINE unsigned subtract(unsigned a, unsigned b, bool continues) {
    if (continues) WB_CARRYING("subc.cc");
    if (!continues) WB_CARRYING("sub.cc");
    return a;
  }
  // c plus one half of a * b. The high half always continues.
  WB_INLINE unsigned add_low_product(unsigned a, unsigned b, unsigned c, bool continues) {
    if (continues) WB_CARRYING_PRODUCT("madc.lo.cc");
    if (!continues) WB_CARRYING_PRODUCT("mad.lo.cc");
    return c;
  }
  WB_INLINE unsigned add_high_product(unsigned a, unsigned b, unsigned c) {
    WB_CARRYING_PRODUCT("madc.hi.cc");
    return c;
  }
};

#undef WB_CARRYING
#undef WB_CARRYING_PRODUCT

// Conversions and arithmetic on 16-bit floats all round to nearest even.
WB_INLINE float to_float(Half value) {
  float wide = 0;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
}

WB_INLINE Half to_half(float value) {
  Half narrow{};
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(value));
  return narrow;
}

WB_INLINE float to_float(BFloat value) { return __uint_as_float(static_cast<unsigned>(value.bits) << 16); }

WB_INLINE BFloat to_bfloat(float value) {
#if __CUDA_ARCH__ >= 800
  BFloat narrow{};
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(value));
  return narrow;
#else
  return round_to_bfloat(__float_as_uint(value));
#endif
}

WB_INLINE Pack<Half, 2> to_halves(float first, float second) {
#if __CUDA_ARCH__ >= 800
  unsigned bits = 0;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(second), "f"(first));
  return bit_cast<Pack<Half, 2>>(bits);
#else
  return {{to_half(first), to_half(second)}};
#endif
}

WB_INLINE Pack<BFloat, 2> to_bfloats(float first, float second) {
#if __CUDA_ARCH__ >= 800
  unsigned bits = 0;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(second), "f"(first));
  return bit_cast<Pack<BFloat, 2>>(bits);
#else
  return {{to_bfloat(first), to_bfloat(second)}};
#endif
}

template <int kExponentBits>
WB_INLINE Pack<Float8<kExponentBits>, 2> to_float8s(float first, float second) {
#if __CUDA_ARCH__ >= 890
  unsigned short bits = 0;
  if constexpr (kExponentBits == 4) {
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(bits) : "f"(second), "f"(first));
  } else {
    asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(bits) : "f"(second), "f"(first));
  }
  return bit_cast<Pack<Float8<kExponentBits>, 2>>(bits);
#else
  return {{round_to_float8<kExponentBits>(first), round_to_float8<kExponentBits>(second)}};
#endif
}

// sums += A * B on the tensor cores of sm_80 and later, for a 16x16 A and a 16x8 B of Half or BFloat. All 32 lanes of
// the warp make the call. With g = lane / 4 and c = 2 * (lane % 4), a lane holds:
//   a[i].part[p] = A[g + 8 * (i % 2)][c + 8 * (i / 2) + p]
//   b[i].part[p] = B[c + 8 * i + p][g]
//   sums[i]      = (A * B)[g + 8 * (i / 2)][c + i % 2]
// Products are exact. How their sum is rounded is the card's choice, so the twin agrees only where that is exact too.
template <class Scalar>
WB_INLINE void multiply_tiles(float (&sums)[4], const Pack<Scalar, 2> (&a)[4], const Pack<Scalar, 2> (&b)[2]) {
  const auto word = [](Pack<Scalar, 2> pair) { return bit_cast<unsigned>(pair); };
  const unsigned a_words[4]{word(a[0]), word(a[1]), word(a[2]), word(a[3])};
  const unsigned b_words[2]{word(b[0]), word(b[1])};
  hardware::multiply_words(Scalar{}, sums, a_words, b_words);
}

WB_INLINE HalfPair add(HalfPair a, HalfPair b) {
  HalfPair sum{};
  asm("add.rn.f16x2 %0, %1, %2;" : "=r"(sum.bits) : "r"(a.bits), "r"(b.bits));
  return sum;
}

WB_INLINE HalfPair subtract(HalfPair a, HalfPair b) {
  HalfPair difference{};
  asm("sub.rn.f16x2 %0, %1, %2;" : "=r"(difference.bits) : "r"(a.bits), "r"(b.bits));
  return difference;
}

WB_INLINE HalfPair multiply(HalfPair a, HalfPair b) {
  HalfPair product{};
  asm("mul.rn.f16x2 %0, %1, %2;" : "=r"(product.bits) : "r"(a.bits), "r"(b.bits));
  return product;
}

WB_INLINE HalfPair fma(HalfPair a, HalfPair b, HalfPair c) {
  HalfPair result{};
  asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(result.bits) : "r"(a.bits), "r"(b.bits), "r"(c.bits));
  return result;
}

}  // namespace wb
