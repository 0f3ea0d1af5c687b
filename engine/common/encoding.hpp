// Text files as editors save them.
#pragma once

#include <string>
#include <string_view>

namespace wingbeat::engine {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
inline constexpr std::string_view kNoBreakSpace = "\xc2\xa0";

bool is_utf16(std::string_view bytes);

// Converts UTF-16, and leaves anything else as it is.
std::string as_utf8(std::string bytes);

}  // namespace wingbeat::engine
