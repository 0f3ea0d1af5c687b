#include "tools/cli/residues.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "npy/refuse.hpp"

namespace wingbeat::cli {
namespace {

constexpr Limbs kGoldilocks{0xffffffff00000001};

bool is_less(const Limbs& a, const Limbs& b) {
  return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
}

std::string text_of(const Limbs& value) {
  return is_less(value, {0, 1}) ? std::to_string(value[0]) : Integer(value).text();
}

// In row-major order.
template <class Visit>
void for_each_offset(const Shape& extents, const Shape& strides, int64_t offset, const Visit& visit, size_t axis = 0) {
  if (axis == extents.size()) return visit(offset);
  for (int64_t index = 0; index < extents[axis]; ++index) {
    for_each_offset(extents, strides, offset + index * strides[axis], visit, axis + 1);
  }
}

Shape file_index(const Placement& placement, int64_t byte) {
  const int64_t scalar = (byte - placement.array_offset) / placement.format.dtype.bytes();
  Shape index(placement.shape.size());
  for (size_t axis = 0; axis < index.size(); ++axis) {
    index[axis] = scalar / placement.format.strides[axis] % placement.shape[axis];
  }
  return index;
}

struct Residues {
  const char* name;
  const Placement& placement;
  Layout layout;
  const std::byte* buffer;
};

void check_row(const Problem& problem, const Residues& array, int64_t start, const Limbs& modulus) {
  const Layout& layout = array.layout;
  if (modulus == kGoldilocks && layout.element_bytes == sizeof(uint64_t)) return;
  for_each_offset(layout.shape, layout.strides, start, [&](int64_t element) {
    const int64_t byte = array.placement.pointer_offset + element * layout.element_bytes;
    Limbs value{};
    std::memcpy(value.data(), array.buffer + byte, layout.element_bytes);
    if (is_less(value, modulus)) return;
    Shape index = file_index(array.placement, byte);
    if (has_limbs(problem)) index.pop_back();
    npy::refuse("the {}'s element [{}] holds {}, which is not under its modulus, {}: reduce the data first", array.name,
                fmt::join(index, ", "), text_of(value), text_of(modulus));
  });
}

}  // namespace

void check_reduced(const Arrangement& arrangement, const std::byte* input_buffer) {
  const Problem& problem = arrangement.problem;
  const std::vector<Limbs> moduli = problem.moduli();
  if (moduli.empty()) return;
  const Residues input{"input", arrangement.input, problem.input(), input_buffer};
  size_t row = 0;
  for_each_offset(problem.batch(), input.layout.distances, 0,
                  [&](int64_t start) { check_row(problem, input, start, moduli[row++ % moduli.size()]); });
}

void check_filters_reduced(const Problem& problem, const Placement& placement, const std::byte* filters) {
  const std::vector<Limbs> moduli = problem.moduli();
  const Residues array{"filter", placement, problem.filter(), filters};
  const int64_t count = problem.filter_count();
  for (int64_t row = 0; row < std::lcm(count, std::ssize(moduli)); ++row) {
    check_row(problem, array, row % count * array.layout.distances[0], moduli[row % moduli.size()]);
  }
}

}  // namespace wingbeat::cli
