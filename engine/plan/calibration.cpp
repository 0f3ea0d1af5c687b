#include "engine/plan/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace wingbeat::engine {
namespace {

enum class Trait : int8_t {
  leaf = -1,
#define WINGBEAT_ENUMERATOR(name) name,
  WINGBEAT_TRAITS(WINGBEAT_ENUMERATOR)
#undef WINGBEAT_ENUMERATOR
};

// Trees follow one another, each node before its lower branch and that before its upper one.
struct TreeNode {
  Trait trait;
  uint8_t size;  // Of the tree from here down.
  float value;   // The largest trait that takes the lower branch, or a leaf's term of the factor's logarithm.
};

using enum Trait;
constexpr int kCalibratedArchitecture = 90;
constexpr TreeNode kTrees[] = {
#include "engine/plan/calibration_sm90.inc"
};

}  // namespace

bool has_calibration(int architecture) { return architecture == kCalibratedArchitecture; }

double correction(int architecture, const Traits& traits) {
  if (!has_calibration(architecture)) return 1;
  double logarithm = 0;
  for (const TreeNode* root = std::begin(kTrees); root != std::end(kTrees); root += root->size) {
    const TreeNode* node = root;
    while (node->trait != leaf) {
      const bool is_lower = traits.*kTraitNames[static_cast<size_t>(node->trait)].second <= node->value;
      node += 1 + (is_lower ? 0 : node[1].size);
    }
    logarithm += node->value;
  }
  // Nothing is quicker than a copy, so mappings that reach its speed are tied.
  return std::max(std::exp(logarithm), traits.copy_share);
}

}  // namespace wingbeat::engine
