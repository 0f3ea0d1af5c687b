// A 128-bit content hash. It tells contents apart and finds damage; it is no defence against forgery.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wingbeat::cache {

struct Hash {
  uint64_t low = 0;
  uint64_t high = 0;

  bool operator==(const Hash&) const = default;
};

// MurmurHash3 (x64, 128 bits), started from `before`. Chaining calls hashes a list, and where its parts end matters.
Hash hash_of(std::string_view bytes, Hash before = {});

// 32 digits.
std::string to_hex(Hash hash);
std::optional<Hash> from_hex(std::string_view text);

}  // namespace wingbeat::cache
