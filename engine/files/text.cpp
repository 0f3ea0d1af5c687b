// Text files as editors save them. Every text file is decoded here, and nowhere else.
#include "engine/files/files.hpp"

#include <iconv.h>

#include <cstdint>

#include "engine/files/refuse.hpp"

namespace wingbeat::files {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";

std::string from_utf16(std::string& bytes) {
  std::string text(2 * bytes.size(), '\0');
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) refuse("this system cannot read UTF-16: save it as UTF-8");
  char* from = bytes.data();
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread != 0) refuse("its UTF-16 breaks off at byte {}: save it again, as UTF-8", bytes.size() - unread);
  return text.substr(0, text.size() - room);
}

}  // namespace

std::string decode_text(std::string bytes) {
  if (is_utf16(bytes)) bytes = from_utf16(bytes);
  if (bytes.find('\0') != std::string::npos) refuse("it holds a null character, so it is not text: save it as UTF-8");
  std::string text;
  bool is_quoted = false;
  for (std::string_view rest = bytes; !rest.empty();) {
    if (rest.starts_with(kByteOrderMark)) {
      rest.remove_prefix(kByteOrderMark.size());
    } else if (rest.starts_with(kNoBreakSpace) && !is_quoted) {
      text += ' ';
      rest.remove_prefix(kNoBreakSpace.size());
    } else {
      text += rest[0] == '\r' ? '\n' : rest[0];
      is_quoted = text.back() != '\n' && is_quoted != (rest[0] == '"');
      rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
    }
  }
  return text;
}

}  // namespace wingbeat::files
