// The values of --array and --scalar, which load and store code reads. Each kind is numbered in the order given.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "wingbeat/wingbeat.hpp"

namespace wingbeat::cli {

class CodeArguments {
 public:
  CodeArguments(const std::vector<std::string>& array_paths, const std::vector<std::string>& scalars);

  // They point into this object.
  std::vector<Binding> bindings() const;

 private:
  std::vector<std::vector<std::byte>> arrays_;
  std::vector<std::vector<std::byte>> scalars_;
};

}  // namespace wingbeat::cli
