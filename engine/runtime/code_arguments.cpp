#include "engine/runtime/code_arguments.hpp"

#include <bit>

#include "engine/common/error.hpp"
#include "engine/problem/code_text.hpp"
#include "engine/problem/fusion.hpp"

namespace wingbeat::engine {

ArgumentSet named_arguments(const Problem& problem) {
  ArgumentSet named;
  for (const Ends::OneSide& side : ends_of(problem).sides) {
    if (!side.code) continue;
    named.arrays |= numbers_passed_to(side.code->text, "pointer");
    named.scalars |= numbers_passed_to(side.code->text, "scalar");
  }
  if ((named.arrays | named.scalars) >> wb::kUserArguments != 0) {
    reject("the code numbers a pointer or scalar past {}: put the others in an array", wb::kUserArguments - 1);
  }
  return named;
}

void check_given(ArgumentSet needed, ArgumentSet given) {
  if (const unsigned missing = needed.arrays & ~given.arrays) {
    reject("the code reads at.pointer({0}), and no such array is given: bind WINGBEAT_ARGUMENT + {0}",
           std::countr_zero(missing));
  }
  if (const unsigned missing = needed.scalars & ~given.scalars) {
    reject("the code reads at.scalar({0}), and no such value is given: bind WINGBEAT_SCALAR + {0}",
           std::countr_zero(missing));
  }
}

}  // namespace wingbeat::engine
