// The caller's load and store code as text. The compiler judges it; this only finds names in it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wingbeat::engine {

inline constexpr std::string_view kCodeBlanks = " \t\n\v\f";

// The form that is compiled and hashed, however it was saved. `option` is the one that names the code.
std::string clean_code(std::string bytes, std::string_view option);
std::string read_code_file(const std::string& path, std::string_view option);

// The text with spaces in place of its comments and strings. Every other character keeps its place.
std::string bare_code(std::string_view code);

// The identifier that `text` starts with, after any blanks.
std::string_view first_name(std::string_view text);

// Where `name` stands as a whole identifier.
std::vector<size_t> places_of(std::string_view name, std::string_view bare);

}  // namespace wingbeat::engine
