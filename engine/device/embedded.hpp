// Headers that the library carries as text, so that kernels compile on a machine without its source tree.
#pragma once

#include <span>

namespace wingbeat::engine {

struct EmbeddedFile {
  const char* path;  // From the root of the source tree, as an #include spells it.
  const char* text;
};

// Everything under codelets/.
std::span<const EmbeddedFile> codelet_files();

// Everything under engine/device/emulator/twin/.
std::span<const EmbeddedFile> twin_files();

}  // namespace wingbeat::engine
