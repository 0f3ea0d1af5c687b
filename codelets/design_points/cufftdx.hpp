// A whole line by NVIDIA's cuFFTDx. The block is one row of WB_ROW_THREADS threads for each line, and register i of a
// row's thread t is element t + i * WB_ROW_THREADS.
#pragma once

#include <cufftdx.hpp>

#include "codelets/index.hpp"

namespace wb {

// It overwrites shared memory from the first byte on, a tile's worth at most.
template <int kSign, class Block, class Value, class Layout>
WB_INLINE void cufftdx_dft(const Block&, Registers<Value, Layout>& registers) {
  namespace dx = ::cufftdx;
  constexpr auto kDirection = kSign < 0 ? dx::fft_direction::forward : dx::fft_direction::inverse;
  using Fft = decltype(dx::Block() + dx::Size<Layout::kRadix * WB_ROW_THREADS>() + dx::Type<dx::fft_type::c2c>() +
                       dx::Direction<kDirection>() + dx::Precision<typename Block::Ring::Real>() +
                       dx::ElementsPerThread<Layout::kRadix>() + dx::FFTsPerBlock<Layout::kThreads / WB_ROW_THREADS>() +
                       dx::SM<__CUDA_ARCH__>());
  static_assert(Fft::stride == WB_ROW_THREADS && Fft::storage_size == Layout::kRadix && !Fft::requires_workspace);
  static_assert(Fft::shared_memory_size <= Layout::kThreads * Layout::kRadix * sizeof(Value));
  using Complex = typename Fft::value_type;
  Complex line[Layout::kRadix];
  WB_UNROLL
  for (int i = 0; i < Layout::kRadix; ++i) line[i] = Complex(registers.at[0][i].re, registers.at[0][i].im);
  barrier();
  Fft().execute(line, hardware::shared_memory);
  barrier();
  WB_UNROLL
  for (int i = 0; i < Layout::kRadix; ++i) registers.at[0][i] = {line[i].x, line[i].y};
}

}  // namespace wb
