#pragma once

#include <algorithm>
#include <string>

#include "engine/common/scratch_folder.hpp"
#include "engine/math/hadamard.hpp"
#include "engine/npy/npy.hpp"

namespace wingbeat::testing {

// A Hadamard matrix that is neither built in nor symmetric: a built-in one with its rows rotated.
inline engine::SignMatrix unusual_base(int order) {
  engine::SignMatrix matrix = engine::built_in_base(order);
  std::rotate(matrix.entries.begin(), matrix.entries.begin() + order, matrix.entries.end());
  return matrix;
}

// Files for base=, which go when this does.
class BaseFiles {
 public:
  std::string save(const std::string& name, const engine::SignMatrix& matrix) const {
    const std::vector<float> values(matrix.entries.begin(), matrix.entries.end());
    std::string path = folder_.path() / name;
    npy::write_npy(path, npy::stored_dtype("f32", false), {matrix.order, matrix.order},
                   std::as_bytes(std::span(values)));
    return path;
  }

 private:
  engine::ScratchFolder folder_;
};

}  // namespace wingbeat::testing
