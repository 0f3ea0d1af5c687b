#include "cache/hash.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cstring>

namespace wingbeat::cache {
namespace {

static_assert(std::endian::native == std::endian::little, "Hashes and entries are little-endian");

using Block = std::array<uint64_t, 2>;

constexpr uint64_t kFirstFactor = 0x87c37b91114253d5;
constexpr uint64_t kSecondFactor = 0x4cf5ad432745937f;

uint64_t scramble_low(uint64_t word) { return std::rotl(word * kFirstFactor, 31) * kSecondFactor; }
uint64_t scramble_high(uint64_t word) { return std::rotl(word * kSecondFactor, 33) * kFirstFactor; }

uint64_t avalanche(uint64_t word) {
  word = (word ^ (word >> 33)) * 0xff51afd7ed558ccd;
  word = (word ^ (word >> 33)) * 0xc4ceb9fe1a85ec53;
  return word ^ (word >> 33);
}

Hash entangle(Hash hash) {
  hash.low += hash.high;
  hash.high += hash.low;
  return hash;
}

}  // namespace

Hash hash_of(std::string_view bytes, Hash before) {
  auto [low, high] = before;
  const uint64_t size = bytes.size();
  for (; bytes.size() >= sizeof(Block); bytes.remove_prefix(sizeof(Block))) {
    Block block;
    std::memcpy(block.data(), bytes.data(), sizeof(Block));
    low = (std::rotl(low ^ scramble_low(block[0]), 27) + high) * 5 + 0x52dce729;
    high = (std::rotl(high ^ scramble_high(block[1]), 31) + low) * 5 + 0x38495ab5;
  }
  Block tail{};
  if (!bytes.empty()) std::memcpy(tail.data(), bytes.data(), bytes.size());
  const Hash mixed = entangle({low ^ scramble_low(tail[0]) ^ size, high ^ scramble_high(tail[1]) ^ size});
  return entangle({avalanche(mixed.low), avalanche(mixed.high)});
}

std::string to_hex(Hash hash) {
  std::string text;
  for (const uint64_t word : {hash.low, hash.high}) {
    for (int shift = 60; shift >= 0; shift -= 4) text += "0123456789abcdef"[(word >> shift) & 15];
  }
  return text;
}

std::optional<Hash> from_hex(std::string_view text) {
  if (text.size() != 32) return std::nullopt;
  Hash hash;
  std::from_chars(text.data(), text.data() + 16, hash.low, 16);
  std::from_chars(text.data() + 16, text.data() + 32, hash.high, 16);
  return to_hex(hash) == text ? std::optional(hash) : std::nullopt;
}

}  // namespace wingbeat::cache
