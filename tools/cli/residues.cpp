#include "tools/cli/residues.hpp"

#include <cmath>

#include "engine/files/refuse.hpp"

namespace wingbeat::cli {
namespace {

constexpr int16_t kInGap = -1;
constexpr int16_t kInSeveralRows = -2;

// In row-major order.
template <class Visit>
void for_each_offset(const Shape& extents, const Shape& strides, int64_t offset, const Visit& visit, size_t axis = 0) {
  if (axis == extents.size()) return visit(offset);
  for (int64_t index = 0; index < extents[axis]; ++index) {
    for_each_offset(extents, strides, offset + index * strides[axis], visit, axis + 1);
  }
}

// For each element of the input's array, the number of the modulus that it meets.
std::vector<int16_t> moduli_met(const Arrangement& arrangement, size_t moduli) {
  const Layout layout = arrangement.problem.input();
  const Placement& input = arrangement.input;
  std::vector<int16_t> met((input.buffer_bytes - input.array_offset) / layout.element_bytes, kInGap);
  const auto zero = static_cast<int64_t>((input.pointer_offset - input.array_offset) / layout.element_bytes);
  // Several fields lie one after another.
  Shape rows = arrangement.problem.batch();
  Shape distances = layout.distances;
  const int64_t fields = arrangement.problem.input_fields();
  rows.insert(rows.begin(), fields);
  distances.insert(distances.begin(), static_cast<int64_t>(input.buffer_bytes / layout.element_bytes) / fields);
  size_t row = 0;
  for_each_offset(rows, distances, zero, [&](int64_t start) {
    const auto own = static_cast<int16_t>(row++ % moduli);
    for_each_offset(layout.shape, layout.strides, start, [&](int64_t element) {
      int16_t& number = met.at(element);
      number = number == kInGap || number == own ? own : kInSeveralRows;
    });
  });
  return met;
}

}  // namespace

npy::Dtype word_dtype(const Problem& problem, npy::Dtype stored, const char* sign_option) {
  if (problem.has_option(sign_option)) stored.kind = npy::Dtype::Kind::signed_integer;
  return stored;
}

// A long double holds 64 bits, and fmod is exact.
long double residue_of(long double value, uint64_t modulus, const npy::Dtype& word) {
  const auto p = static_cast<long double>(modulus);
  long double residue = std::fmod(value, p);
  if (residue < 0) residue += p;
  return word.kind == npy::Dtype::Kind::signed_integer && 2 * residue > p ? residue - p : residue;
}

npy::Wrap input_residues(const Arrangement& arrangement, const npy::Dtype& word) {
  const Problem& problem = arrangement.problem;
  const std::vector<Limbs> moduli = problem.moduli();
  if (moduli.empty() || has_limbs(problem) || problem.has_option("load")) return {};
  return [&arrangement, word, moduli, met = std::vector<int16_t>()](long double value, int64_t element) mutable {
    if (moduli.size() == 1) return residue_of(value, moduli[0][0], word);
    if (met.empty()) met = moduli_met(arrangement, moduli.size());
    const int16_t number = met.at(element);
    if (number == kInSeveralRows) {
      files::refuse("rows with different moduli share the input's {:.20g}, which {} cannot hold: save each row apart",
                    value, npy::type_name(word));
    }
    return residue_of(value, moduli[number == kInGap ? 0 : number][0], word);
  };
}

}  // namespace wingbeat::cli
