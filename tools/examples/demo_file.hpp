#pragma once

#include <filesystem>
#include <string>

#include "engine/files/refuse.hpp"

namespace examples {

// The name is that of the input, so a file that is there is probably the user's data.
inline void check_demo_is_new(const std::string& path) {
  if (std::filesystem::exists(path)) wingbeat::files::refuse("--write-demo would replace '{}': name a new file", path);
}

}  // namespace examples
