#include "engine/operators/list.hpp"

namespace wingbeat::engine {

std::span<const Operator* const> all_operators() {
#define WINGBEAT_RECORD(name) &name##_operator(),
  static const Operator* const kAll[] = {WINGBEAT_OPERATORS(WINGBEAT_RECORD)};
#undef WINGBEAT_RECORD
  return kAll;
}

}  // namespace wingbeat::engine
