#include "cache/entry.hpp"

#include <array>
#include <cstddef>
#include <type_traits>

namespace wingbeat::cache {
namespace {

constexpr std::array<char, 8> kMagic{'w', 'i', 'n', 'g', 'b', 'e', 'a', 't'};
constexpr uint32_t kFormatVersion = 1;

// The producer follows, and then the bytes.
struct Header {
  std::array<char, 8> magic{};
  uint32_t format_version = 0;
  uint32_t producer_size = 0;
  Hash key;
  Hash checksum;

  bool operator==(const Header&) const = default;
};
static_assert(std::has_unique_object_representations_v<Header>);

Header header_for(const Entry& entry, Hash key) {
  const Hash checksum = hash_of(entry.bytes, hash_of(entry.producer));
  return {kMagic, kFormatVersion, static_cast<uint32_t>(entry.producer.size()), key, checksum};
}

}  // namespace

std::string encode(const Entry& entry, Hash key) {
  const Header header = header_for(entry, key);
  return std::string(reinterpret_cast<const char*>(&header), sizeof(header)) + entry.producer + entry.bytes;
}

std::optional<Entry> decode(std::string_view file, Hash key) {
  Header header;
  if (file.copy(reinterpret_cast<char*>(&header), sizeof(header)) != sizeof(header)) return std::nullopt;
  file.remove_prefix(sizeof(header));
  if (header.producer_size > file.size()) return std::nullopt;
  Entry entry{std::string(file.substr(0, header.producer_size)), std::string(file.substr(header.producer_size))};
  if (header != header_for(entry, key)) return std::nullopt;
  return entry;
}

bool is_other_format(std::string_view file) {
  Header header;
  if (file.copy(reinterpret_cast<char*>(&header), sizeof(header)) < offsetof(Header, producer_size)) return false;
  return header.magic == kMagic && header.format_version != kFormatVersion;
}

}  // namespace wingbeat::cache
