// The portable twin of codelets/hardware.hpp, which says what each function means. It is compiled with every emulated
// kernel, so it includes no standard header. Each call also passes on the line that made it, for the emulator's
// reports.
#pragma once

#define WB_INLINE inline
#define WB_OUTLINE inline
#define WB_UNROLL
#define WB_UNROLL_BY_4
#define WB_UNROLL_BY_16
#define WB_ROLLED
#define WB_KERNEL(threads, blocks_per_sm, Argument)                                                                  \
  static void wingbeat_body(Argument arguments);                                                                     \
  extern "C" __attribute__((visibility("default"))) const wb::emulated::Exports wingbeat_kernel{                     \
      &wb::emulated::hooks, [](const void* bytes) { wingbeat_body(wb::emulated::read<Argument>(bytes)); }, threads}; \
  static void wingbeat_body(const Argument arguments)
#define WB_CALLER const char *file = __builtin_FILE(), int line = __builtin_LINE()

#include "codelets/basics.hpp"
#include "engine/device/emulator/twin/halves.hpp"
#include "engine/device/emulator/twin/hooks.hpp"

namespace wb {
namespace emulated {

inline Hooks hooks;

template <class T>
T read(const void* address) {
  T value;
  __builtin_memcpy(&value, address, sizeof(T));
  return value;
}

// No other thread runs meanwhile. The access is checked as a read, since many may be unordered.
template <class Int>
void combine(Combine how, Int* word, Int value) {
  *word = how == Combine::sum ? *word + value : (how == Combine::smallest) == (value < *word) ? value : *word;
}

}  // namespace emulated

WB_INLINE int thread_index() { return emulated::hooks.thread_index(); }
WB_INLINE unsigned block_index() { return emulated::hooks.block_index(); }
WB_INLINE unsigned grid_blocks() { return emulated::hooks.grid_blocks(); }
WB_INLINE unsigned block_threads() { return emulated::hooks.block_threads(); }
WB_INLINE void await_earlier_work() { emulated::hooks.await_earlier_work(); }
WB_INLINE void barrier(WB_CALLER) { emulated::hooks.barrier({file, line}); }

template <int kName, int kThreads>
WB_INLINE void named_barrier(WB_CALLER) {
  static_assert(kName >= 1 && kName <= 15 && kThreads % 32 == 0);
  emulated::hooks.named_barrier(kName, kThreads, {file, line});
}

WB_INLINE unsigned shuffle_xor(unsigned word, int mask, WB_CALLER) {
  emulated::Fragments mine{};
  mine.word = word;
  return emulated::hooks.meet_warp(&mine, {file, line})[(thread_index() ^ mask) % 32].word;
}

WB_INLINE long long opaque(long long number) { return number; }

WB_INLINE void assume(bool fact, WB_CALLER) {
  if (!fact) emulated::hooks.false_assumption({file, line});
}

WB_INLINE void pin_address(const void* /*address*/) {}

WB_INLINE float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
WB_INLINE double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }

template <Caching kCaching, class T>
WB_INLINE T load_global(const T* address, WB_CALLER) {
  static_assert(sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16);
  emulated::hooks.read_global(address, sizeof(T), static_cast<int>(kCaching), {file, line});
  return emulated::read<T>(address);
}

// The arrays of load and store code all count as writable, so this cannot be checked as a constant load.
template <class T>
WB_INLINE T load_invariant(const T* address, WB_CALLER) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 16);
  return load_global<Caching::normal>(address, file, line);
}

template <Caching kCaching, class T>
WB_INLINE void store_global(T* address, const T& value, WB_CALLER) {
  static_assert(sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16);
  emulated::hooks.write_global(address, sizeof(T), {file, line});
  __builtin_memcpy(address, &value, sizeof(T));
}

template <class T>
WB_INLINE T* opaque(T* address) {
  return address;
}

WB_INLINE void prefetch(const void* address, WB_CALLER) { emulated::hooks.prefetch(address, {file, line}); }

WB_INLINE void prefetch_bytes(const char* first, unsigned bytes, WB_CALLER) {
  prefetch(first, file, line);
  prefetch(first + bytes - 1, file, line);
}

// The GPU moves a T in pieces as large as its alignment, and 16 bytes at most.
template <class T>
constexpr int kSharedPiece = alignof(T) < 16 ? alignof(T) : 16;

template <class T>
WB_INLINE T load_shared(int byte, WB_CALLER) {
  const void* const address = emulated::hooks.read_shared(byte, kSharedPiece<T>, {file, line});
  for (int more = kSharedPiece<T>; more < static_cast<int>(sizeof(T)); more += kSharedPiece<T>) {
    emulated::hooks.read_shared(byte + more, kSharedPiece<T>, {file, line});
  }
  return emulated::read<T>(address);
}

template <class T>
WB_INLINE void store_shared(int byte, const T& value, WB_CALLER) {
  void* const address = emulated::hooks.write_shared(byte, kSharedPiece<T>, {file, line});
  for (int more = kSharedPiece<T>; more < static_cast<int>(sizeof(T)); more += kSharedPiece<T>) {
    emulated::hooks.write_shared(byte + more, kSharedPiece<T>, {file, line});
  }
  __builtin_memcpy(address, &value, sizeof(T));
}

WB_INLINE void copy_through_l1(int byte, const unsigned* word, WB_CALLER) {
  store_shared(byte, load_global<Caching::constant>(word, file, line), file, line);
}

WB_INLINE void await_copies() {}

WB_INLINE float greater_magnitude(float magnitude, float value) {
  return __builtin_isnan(magnitude) != 0 || magnitude > __builtin_fabsf(value) ? magnitude : __builtin_fabsf(value);
}

WB_INLINE float normal_reciprocal(float x) { return 1 / x; }

WB_INLINE unsigned draw_ticket(unsigned* counter, WB_CALLER) {
  return emulated::hooks.draw_ticket(counter, {file, line});
}

template <class Word>
WB_INLINE void combine_global(Combine how, Word* word, decltype(+*word) value, WB_CALLER) {
  emulated::hooks.combine_global(word, sizeof value, {file, line});
  emulated::combine(how, word, value);
}

template <class Word>
WB_INLINE void combine_shared(Combine how, int byte, Word value, WB_CALLER) {
  emulated::combine(how, static_cast<Word*>(emulated::hooks.combine_shared(byte, sizeof value, {file, line})), value);
}

WB_INLINE void signal(unsigned* counter, WB_CALLER) { emulated::hooks.signal(counter, {file, line}); }

WB_INLINE void await(const unsigned* counter, unsigned count, WB_CALLER) {
  emulated::hooks.await(counter, count, {file, line});
}

WB_INLINE void signal_shared(int byte, WB_CALLER) { emulated::hooks.signal_shared(byte, {file, line}); }
WB_INLINE void await_shared(int byte, unsigned count, WB_CALLER) {
  emulated::hooks.await_shared(byte, count, {file, line});
}

WB_INLINE constexpr bool sends_are_counted() { return true; }
// Only uncounted sends need these two, so no kernel reaches them here.
WB_INLINE void arrive_in_cluster() { __builtin_trap(); }
WB_INLINE void await_cluster() { __builtin_trap(); }

WB_INLINE void make_gate(int byte, unsigned arrivals, WB_CALLER) {
  emulated::hooks.make_gate(byte, arrivals, {file, line});
}
WB_INLINE void meet_cluster(WB_CALLER) { emulated::hooks.meet_cluster({file, line}); }
WB_INLINE void arrive_expecting(int gate_byte, unsigned bytes, WB_CALLER) {
  emulated::hooks.arrive_expecting(gate_byte, bytes, {file, line});
}
WB_INLINE void arrive_at(unsigned rank, int gate_byte, WB_CALLER) {
  emulated::hooks.arrive_at(rank, gate_byte, {file, line});
}

template <class T>
WB_INLINE void send(unsigned rank, int byte, const T& value, int gate_byte, WB_CALLER) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16);
  emulated::hooks.send(rank, byte, &value, sizeof(T), gate_byte, {file, line});
}

WB_INLINE void await_gate(int byte, unsigned phase, WB_CALLER) {
  emulated::hooks.await_gate(byte, phase, {file, line});
}

WB_INLINE unsigned lesser(unsigned a, unsigned b) { return a < b ? a : b; }
WB_INLINE unsigned multiply_low(unsigned a, unsigned b, unsigned c) { return a * b + c; }
WB_INLINE unsigned multiply_high(unsigned a, unsigned b) { return 1ULL * a * b >> 32; }
WB_INLINE unsigned long long multiply_wide(unsigned a, unsigned b) { return 1ULL * a * b; }
WB_INLINE unsigned long long multiply_signed(int a, int b, unsigned long long c) { return 1LL * a * b + c; }

struct Carry {
  unsigned flag = 0;

  unsigned add(unsigned a, unsigned b, bool continues) { return keep(0ULL + a + b + (continues ? flag : 0)); }
  unsigned subtract(unsigned a, unsigned b, bool continues) { return keep(0ULL + a - b - (continues ? flag : 0)); }
  unsigned add_low_product(unsigned a, unsigned b, unsigned c, bool continues) { return add(a * b, c, continues); }
  unsigned add_high_product(unsigned a, unsigned b, unsigned c) { return add(1ULL * a * b >> 32, c, true); }

 private:
  unsigned keep(unsigned long long result) {
    flag = result >> 32 & 1;
    return static_cast<unsigned>(result);
  }
};

WB_INLINE float to_float(Half value) { return static_cast<float>(emulated::widen(value.bits)); }
WB_INLINE Half to_half(float value) { return emulated::round_to_half(value); }

WB_INLINE float to_float(BFloat value) {
  const unsigned bits = static_cast<unsigned>(value.bits) << 16;
  return emulated::read<float>(&bits);
}

WB_INLINE BFloat to_bfloat(float value) { return round_to_bfloat(emulated::read<unsigned>(&value)); }

WB_INLINE Pack<Half, 2> to_halves(float first, float second) { return {{to_half(first), to_half(second)}}; }
WB_INLINE Pack<BFloat, 2> to_bfloats(float first, float second) { return {{to_bfloat(first), to_bfloat(second)}}; }

template <int kExponentBits>
WB_INLINE Pack<Float8<kExponentBits>, 2> to_float8s(float first, float second) {
  return {{round_to_float8<kExponentBits>(first), round_to_float8<kExponentBits>(second)}};
}

template <class Scalar>
WB_INLINE void multiply_tiles(float (&sums)[4], const Pack<Scalar, 2> (&a)[4], const Pack<Scalar, 2> (&b)[2],
                              WB_CALLER) {
  emulated::Fragments mine;
  for (int i = 0; i < 8; ++i) mine.a[i / 2][i % 2] = to_float(a[i / 2].part[i % 2]);
  for (int i = 0; i < 4; ++i) mine.b[i / 2][i % 2] = to_float(b[i / 2].part[i % 2]);
  const emulated::Fragments* const lanes = emulated::hooks.meet_warp(&mine, {file, line});
  const int lane = thread_index() % 32;
  for (int i = 0; i < 4; ++i) {
    const int column = 2 * (lane % 4) + i % 2;
    double sum = sums[i];
    for (int k = 0; k < 16; ++k) {
      const double left = lanes[lane / 4 * 4 + k % 8 / 2].a[k / 8 * 2 + i / 2][k % 2];
      sum += left * lanes[column * 4 + k % 8 / 2].b[k / 8][k % 2];
    }
    sums[i] = static_cast<float>(sum);
  }
}

WB_INLINE HalfPair add(HalfPair a, HalfPair b) {
  using namespace emulated;
  return round_to_pair(first(a) + first(b), second(a) + second(b));
}

WB_INLINE HalfPair subtract(HalfPair a, HalfPair b) {
  using namespace emulated;
  return round_to_pair(first(a) - first(b), second(a) - second(b));
}

WB_INLINE HalfPair multiply(HalfPair a, HalfPair b) {
  using namespace emulated;
  return round_to_pair(first(a) * first(b), second(a) * second(b));
}

WB_INLINE HalfPair fma(HalfPair a, HalfPair b, HalfPair c) {
  using namespace emulated;
  return round_to_pair(first(a) * first(b) + first(c), second(a) * second(b) + second(c));
}

}  // namespace wb

#undef WB_CALLER
