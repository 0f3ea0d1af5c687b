#include "engine/common/encoding.hpp"

#include <iconv.h>

#include <cstdint>

#include "engine/common/error.hpp"

namespace wingbeat::engine {

bool is_utf16(std::string_view bytes) { return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"); }

std::string as_utf8(std::string bytes) {
  if (!is_utf16(bytes)) return bytes;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) reject("this system cannot read UTF-16: save it as UTF-8");
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread != 0) reject("its UTF-16 breaks off at byte {}: save it again, as UTF-8", bytes.size() - unread);
  return text.substr(0, text.size() - room);
}

}  // namespace wingbeat::engine
