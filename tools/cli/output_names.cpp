#include "tools/cli/output_names.hpp"

#include <CLI/StringTools.hpp>
#include <algorithm>
#include <filesystem>

#include "engine/files/refuse.hpp"

namespace wingbeat::cli {

namespace fs = std::filesystem;

void check_extension(const std::string& path, std::string_view extension) {
  constexpr std::string_view kKnown[] = {".npy", ".npz",  ".zip", ".gz",  ".csv", ".txt", ".json", ".mat",
                                         ".h5",  ".hdf5", ".pt",  ".wav", ".svg", ".png", ".jpg",  ".pdf"};
  const std::string given = CLI::detail::to_lower(fs::path(path).extension());
  if (given == extension || std::ranges::count(kKnown, given) == 0) return;
  files::refuse("'{}' would hold {} data, not {}: end its name with {}", path, extension, given, extension);
}

void check_own_file(const std::string& path, std::string_view option, const std::vector<std::string>& other_files) {
  for (const std::string& other : other_files) {
    std::error_code unreachable;
    const fs::path place = fs::weakly_canonical(fs::absolute(other, unreachable), unreachable);
    if (!unreachable && place == fs::weakly_canonical(fs::absolute(path, unreachable), unreachable))
      files::refuse("{} would replace {}: give it a file of its own", option, other);
  }
}

}  // namespace wingbeat::cli
