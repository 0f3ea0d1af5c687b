#include "engine/operators/butterflies/base_file.hpp"

#include <cmath>

#include "engine/common/error.hpp"
#include "engine/files/refuse.hpp"
#include "engine/npy/npy.hpp"

namespace wingbeat::engine {
namespace {

SignMatrix signs_of(const npy::NpyArray& array) {
  const npy::Shape& shape = array.header.shape;
  if (shape.size() != 2 || shape[0] != shape[1] || shape[0] < 2 || shape[0] > kMaxBaseOrder) {
    files::refuse("the file's shape is {}: save a square matrix of order 2 to {}", npy::shape_text(shape),
                  kMaxBaseOrder);
  }
  SignMatrix matrix{static_cast<int>(shape[0]), {}};
  for (const double value : npy::doubles_of(array)) {
    if (std::abs(value) != 1) files::refuse("it holds {}: save entries of +1 and -1, and scale with norm=", value);
    matrix.entries.push_back(static_cast<int8_t>(value));
  }
  if (!is_hadamard(matrix)) files::refuse("its rows are not orthogonal, so it is not a Hadamard matrix");
  return matrix;
}

}  // namespace

SignMatrix read_base_file(const std::string& path) {
  try {
    return signs_of(npy::read_npy(path, size_t{kMaxBaseOrder} * kMaxBaseOrder, files::Pipes::refused));
  } catch (const files::Refusal& refusal) {
    reject("base={} is no use: {}", path, refusal.what());
  }
}

}  // namespace wingbeat::engine
