// Compiles a kernel for this machine, with the twin in place of codelets/hardware.hpp.
#pragma once

#include <string>

#include "engine/device/kernel_cache.hpp"
#include "engine/device/shared_library.hpp"

namespace wingbeat::engine {

// Makes a shared object with WINGBEAT_HOST_CXX, else c++. It refers to `source`.
Recipe host_recipe(const KernelSource& source);

// Throws Fault::device if the loader rejects it.
SharedLibrary open_host_binary(const std::string& binary);

}  // namespace wingbeat::engine
