// The file of --filter. Its last axes are a filter's, and the others count the filters.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/npy/npy.hpp"
#include "wingbeat/wingbeat.hpp"

namespace wingbeat::cli {

class FilterFile {
 public:
  FilterFile(const std::optional<std::string>& path, bool has_two_limbs);

  // The problem's text, with the filter= and filters= that it leaves to the file.
  std::string completed(const std::string& text) const;

  // Packed, in the problem's type, and repeated if their residues depend on the row. It refuses a file that the problem
  // does not take, and a file that is missing.
  std::vector<std::byte> filters_for(const Problem& problem) const;

 private:
  std::optional<npy::NpyArray> array_;
};

}  // namespace wingbeat::cli
