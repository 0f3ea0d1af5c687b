// Telling one copy of NVIDIA's cuFFTDx headers from another.
#include "engine/device/cuda/nvrtc.hpp"

#include <map>
#include <mutex>
#include <string>

#include "engine/common/error.hpp"
#include "engine/files/files.hpp"

namespace wingbeat::engine {
namespace {

namespace fs = std::filesystem;

// By the name that includes each.
using Headers = std::map<std::string, fs::path>;

// The folders may be the toolkit's, with much else in them.
Headers headers_in(std::span<const fs::path> include_folders) {
  Headers headers;
  for (const fs::path& folder : include_folders) {
    if (fs::exists(folder / "cufftdx.hpp")) headers.emplace("cufftdx.hpp", folder / "cufftdx.hpp");
    for (const char* part : {"cufftdx", "commondx", "cutlass"}) {
      if (!fs::is_directory(folder / part)) continue;
      for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder / part)) {
        if (entry.is_regular_file()) headers.emplace(entry.path().lexically_relative(folder), entry.path());
      }
    }
  }
  return headers;
}

// They come to over 100 MB, so a process reads them again only when a name, size or date has changed.
cache::Hash hash_of_contents(const Headers& headers) {
  static std::mutex mutex;
  static cache::Hash last_listing;
  static cache::Hash last_contents;
  cache::Hash listing;
  for (const auto& [name, path] : headers) {
    const auto date = fs::last_write_time(path).time_since_epoch().count();
    listing = cache::hash_of(fmt::format("{} {} {}", path.string(), fs::file_size(path), date), listing);
  }
  if (const std::lock_guard lock(mutex); listing == last_listing) return last_contents;
  cache::Hash contents;
  for (const auto& [name, path] : headers)
    contents = cache::hash_of(files::InputFile(path).read_rest(fs::file_size(path)), cache::hash_of(name, contents));
  const std::lock_guard lock(mutex);
  last_listing = listing;
  return last_contents = contents;
}

}  // namespace

cache::Hash hash_of_mathdx(std::span<const fs::path> include_folders) {
  try {
    return hash_of_contents(headers_in(include_folders));
  } catch (const std::runtime_error& error) {
    fail(Fault::unavailable, "cannot read the headers of cufftdx: {}", error.what());
  }
}

}  // namespace wingbeat::engine
