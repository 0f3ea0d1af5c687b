// Loads, stores, atomics and signals, in global and shared memory.
#pragma once

#include "codelets/basics.hpp"
#include "codelets/hardware/threads.hpp"

namespace wb {

namespace hardware {

template <int kBytes>
struct Word {
  using Type = Unsigned<kBytes>;
};
template <>
struct Word<8> {
  using Type = uint2;
};
template <>
struct Word<16> {
  using Type = uint4;
};

extern __shared__ __align__(16) unsigned char shared_memory[];

WB_INLINE unsigned shared_address(int byte) {
  return static_cast<unsigned>(__cvta_generic_to_shared(shared_memory + byte));
}

template <class T>
WB_INLINE T load_with_line(const T* address) {
  Pack<unsigned, sizeof(T) / 4> words;
  unsigned* const to = words.part;
  if constexpr (sizeof(T) == 4) {
    asm volatile("ld.global.L2::128B.u32 %0, [%1];" : "=r"(to[0]) : "l"(address) : "memory");
  } else if constexpr (sizeof(T) == 8) {
    asm volatile("ld.global.L2::128B.v2.u32 {%0, %1}, [%2];" : "=r"(to[0]), "=r"(to[1]) : "l"(address) : "memory");
  } else {
    asm volatile("ld.global.L2::128B.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "l"(address)
                 : "memory");
  }
  return bit_cast<T>(words);
}

}  // namespace hardware

// T is 1, 2, 4, 8 or 16 bytes, and the address is aligned to that.
template <Caching kCaching, class T>
WB_INLINE T load_global(const T* address) {
  const auto* word = reinterpret_cast<const typename hardware::Word<sizeof(T)>::Type*>(address);
  if constexpr (kCaching == Caching::streamed) return bit_cast<T>(__ldcs(word));
  if constexpr (kCaching == Caching::l2) return bit_cast<T>(__ldcg(word));
  if constexpr (kCaching == Caching::whole_lines && sizeof(T) >= 4) return hardware::load_with_line(address);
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
  } else if constexpr (kCaching == Caching::l2) {
    __stcg(reinterpret_cast<Word*>(address), bit_cast<Word>(value));
  } else {
    *reinterpret_cast<Word*>(address) = bit_cast<Word>(value);
  }
}

// The same address in global memory, which the compiler can no longer take apart.
template <class T>
WB_INLINE T* opaque(T* address) {
  unsigned long long global = __cvta_generic_to_global(address);
  asm("" : "+l"(global));
  return static_cast<T*>(__cvta_global_to_generic(global));
}

// Asks for the line that holds `address` to be brought into L2.
WB_INLINE void prefetch(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

// The same for a range, less a few bytes at its end. The first warp's threads make the call; others may.
WB_INLINE void prefetch_bytes(const char* first, unsigned bytes) {
  const unsigned thread = thread_index();
#if __CUDA_ARCH__ >= 900
  const auto aligned = reinterpret_cast<unsigned long long>(first) & ~15ULL;
  if (thread == 0) asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(aligned), "r"(bytes & ~15U));
#else
#pragma unroll 1
  for (unsigned byte = thread * 128; thread < 32 && byte < bytes; byte += 32 * 128) prefetch(first + byte);
#endif
}

template <class T>
WB_INLINE T load_shared(int byte) {
  return *reinterpret_cast<const T*>(hardware::shared_memory + byte);
}

template <class T>
WB_INLINE void store_shared(int byte, const T& value) {
  *reinterpret_cast<T*>(hardware::shared_memory + byte) = value;
}

// Copies a word to shared memory some time before `await_copies`, and leaves its sector in L1. Before sm_80 it does
// nothing.
WB_INLINE void copy_through_l1([[maybe_unused]] int byte, [[maybe_unused]] const unsigned* word) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(hardware::shared_address(byte)), "l"(word));
#endif
}

WB_INLINE void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// Adds one and returns the old count. It orders nothing.
WB_INLINE unsigned draw_ticket(unsigned* counter) { return atomicAdd(counter, 1U); }

// These two are atomic too, and order nothing. A word is an integer of 4 or 8 bytes.
template <class Word>
WB_INLINE void combine_global(Combine how, Word* word, decltype(+*word) value) {
  if (how == Combine::sum) atomicAdd(reinterpret_cast<Unsigned<sizeof(Word)>*>(word), value);
  if (how == Combine::smallest) atomicMin(word, value);
  if (how == Combine::largest) atomicMax(word, value);
}

template <class Word>
WB_INLINE void combine_shared(Combine how, int byte, Word value) {
  combine_global(how, reinterpret_cast<Word*>(hardware::shared_memory + byte), value);
}

// Adds one, after every access that happened before it in this block.
WB_INLINE void signal(unsigned* counter) {
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
}

// Returns once `count` signals have arrived, and sees all that came before them. Signals are only ever lost when
// something else writes the counter, and then the kernel ends by reading a null pointer: with a trap instead, ptxas
// spills registers in some kernels. The bound counts polls rather than time, so a context that is preempted, or stopped
// in a debugger, comes no nearer to it.
WB_INLINE void await(const unsigned* counter, unsigned count) {
  unsigned seen = 0;
  unsigned polls_left = 1U << 27;
#pragma unroll 1
  do {
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
    if (--polls_left == 0) counter = nullptr;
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

}  // namespace wb
