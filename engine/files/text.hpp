// Text files as editors save them. Every text file is decoded here, and nowhere else.
#pragma once

#include <string>
#include <string_view>

namespace wingbeat::files {

inline bool is_utf16(std::string_view bytes) { return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"); }

// Takes UTF-8, or UTF-16 with a byte order mark. Gives UTF-8 with \n for line ends, no byte order marks, and spaces
// for no-break spaces, except between double quotes, where one may be part of a file's name.
std::string decode_text(std::string bytes);

}  // namespace wingbeat::files
