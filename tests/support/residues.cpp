#include "tests/support/residues.hpp"

#include <algorithm>
#include <cstdlib>

#include "tests/support/layout.hpp"
#include "tests/support/noise.hpp"
#include "tests/support/operators.hpp"
#include "tests/support/scalars.hpp"

namespace wingbeat::testing {
namespace {

bool may_overlap(const Layout& layout) {
  std::vector<Dimension> all = layout.batch;
  all.insert(all.end(), layout.transform.begin(), layout.transform.end());
  std::sort(all.begin(), all.end(), [](Dimension a, Dimension b) { return std::abs(a.stride) < std::abs(b.stride); });
  int64_t reach = 0;
  for (const auto& [extent, stride] : all) {
    if (extent > 1 && std::abs(stride) <= reach) return true;
    reach += (extent - 1) * std::abs(stride);
  }
  return false;
}

// One limb of the word whose first limb has the counter `element`.
uint64_t draw_limb(const Limbs& modulus, engine::Scalar type, ResidueKind kind, uint64_t element, size_t limb) {
  const uint64_t dice = scramble(~element);
  if (kind == ResidueKind::any_words && dice % (element / 512 % 2 == 0 ? 2 : 32) == 0) {
    const uint64_t sign_bit = sign_bit_of(type);
    const std::array<uint64_t, 5> words{modulus[limb], UINT64_MAX, sign_bit, sign_bit - 1, scramble(element + limb)};
    return words[dice / 32 % words.size()];
  }
  if (kind == ResidueKind::uniform || kind == ResidueKind::any_words)
    return scramble_below(limb_limits(modulus)[limb], element + limb);
  const Limbs largest{modulus[0] - 1, modulus[1], modulus[2], modulus[3]};
  const std::array<Limbs, 3> choices{largest, Limbs{0}, Limbs{1}};
  return choices[kind == ResidueKind::largest ? 0 : dice % 3][limb];
}

}  // namespace

Limbs limb_limits(const Limbs& modulus) {
  Limbs limits{1, 1, 1, 1};
  size_t top = 3;
  while (modulus[top] == 0) --top;
  std::fill_n(limits.begin(), top, 0);
  limits[top] = modulus[top];
  return limits;
}

std::vector<double> seeded_residues(const engine::Problem& problem, uint64_t seed, ResidueKind kind) {
  const Layout layout(problem, engine::Side::input);
  std::vector<engine::Natural> moduli = ntt_of(problem).moduli;
  if (may_overlap(layout)) moduli = {*std::min_element(moduli.begin(), moduli.end())};
  const uint64_t start = scramble(seed);
  std::vector<double> values(layout.scalars());
  layout.for_each([&](size_t packed, int64_t offset) {
    const Limbs& modulus = moduli[packed / layout.scalars_per_transform % moduli.size()].limbs;
    const size_t limb = packed % limbs_in(problem.type);
    values[packed] = carrying(problem.type, draw_limb(modulus, problem.type, kind, start + offset - limb, limb));
  });
  return values;
}

}  // namespace wingbeat::testing
