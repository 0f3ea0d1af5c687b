// The codelets that a kernel includes. Most kernels need few, and each one costs time to compile.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace wingbeat::engine {

// A codelet that a kernel includes only if its source uses one of these names.
struct OptionalCodelet {
  std::string_view header;
  std::string_view names;  // With spaces between them.
};
std::span<const OptionalCodelet> optional_codelets();

// The include lines that `code` needs.
std::string includes_for(std::string_view code, bool is_in_field);

}  // namespace wingbeat::engine
