// What one cache file holds, and how it is laid out.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cache/hash.hpp"

namespace wingbeat::cache {

struct Entry {
  std::string producer;  // The tool and version that made `bytes`.
  std::string bytes;

  bool operator==(const Entry&) const = default;
};

std::string encode(const Entry& entry, Hash key);

// Nothing, unless `file` is whole, in this version's format, and was encoded for `key`.
std::optional<Entry> decode(std::string_view file, Hash key);

// Whether `file` starts as an entry does, but with another format version.
bool is_other_format(std::string_view file);

}  // namespace wingbeat::cache
