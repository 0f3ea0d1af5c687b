// Telling one copy of NVIDIA's cuFFTDx headers from another.
#pragma once

#include <filesystem>
#include <span>

#include "cache/hash.hpp"

namespace wingbeat::engine {

// Of the names and contents of cuFFTDx's and CUTLASS's files in these include folders, wherever those lie.
cache::Hash hash_of_mathdx(std::span<const std::filesystem::path> include_folders);

}  // namespace wingbeat::engine
