// shared=swizzled: exchanges whose addresses are permuted, in place of padding.
#pragma once

#include <algorithm>

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

// The swizzle moves pieces as large as the pass's widest access, so that all its accesses agree.
inline void swizzle(PassPlan& plan) {
  std::vector<Access*> exchanges;
  for (StagePlan& stage : plan.stages) {
    exchanges.insert(exchanges.end(), {&stage.load, &stage.store});
    if (stage.set_aside) exchanges.push_back(&stage.set_aside->from);
    if (stage.put_back) exchanges.push_back(&stage.put_back->to);
  }
  std::erase_if(exchanges, [](const Access* access) { return access->buffer != Buffer::shared; });
  int piece_bytes = 4;
  for (const Access* access : exchanges) piece_bytes = std::max(piece_bytes, access->bytes());
  for (Access* access : exchanges) access->swizzled_bytes = piece_bytes;
}

}  // namespace wingbeat::engine
