// Two ways to bring a later group's source into L2, so that DRAM keeps working while the blocks compute.
#pragma once

#include "codelets/transfer.hpp"

namespace wb {

// Reading this only brings the source into L2.
template <class ScalarType>
struct Prefetched : Global<ScalarType, Buffer::source, Caching::normal, 1> {
  template <int kCount, class Offset, class Cursor>
  static WB_INLINE Pack<ScalarType, kCount> read(const Cursor& cursor, long long shift) {
    prefetch(Prefetched::template line<Offset>(cursor) + shift);
    return {};
  }
};

template <class ScalarType>
inline constexpr bool kOnlyPrefetches<Prefetched<ScalarType>> = true;

template <class Block>
WB_INLINE Block block_ahead(const Block& block) {
  return {block.arguments, block.ring, block.group + block.arguments.ahead, block.tile, 0};
}

// Runs the later tile's load, on an access that only prefetches.
template <class Access, class... Bounds, class Block, class Value, class Layout>
WB_INLINE void prefetch_tile(const Block& block, const Registers<Value, Layout>&) {
  const Block later = block_ahead(block);
  Registers<Value, Layout> unused(later, 0);
  if (later.group < block.arguments.groups) load<Access, Bounds...>(later, unused);
}

// For a group whose source is one stretch of memory, from `Start` on. Each of its blocks takes kBytes of that,
// whichever parts it will load. The last group may be cut short, so it is left out.
template <class Space, class Start, unsigned kBytes, class Block, class Value, class Layout>
WB_INLINE void prefetch_stretch(const Block& block, const Registers<Value, Layout>&) {
  const Block later = block_ahead(block);
  if (later.group + 1 >= block.arguments.groups) return;
  const auto* const start = Space::base(block) + Start::of_block(Cursor<Block, Layout>{later, 0, 0, 0});
  prefetch_bytes(reinterpret_cast<const char*>(start) + block.tile * kBytes, kBytes);
}

}  // namespace wb
