#pragma once

#include <functional>
#include <type_traits>
#include <vector>

namespace wingbeat::engine {

// What `make`, a function or a member, gives for each of `items` in turn.
template <class Items, class Make>
auto collect(Items&& items, Make make) {
  std::vector<std::decay_t<std::invoke_result_t<Make, decltype(*std::begin(items))>>> made;
  made.reserve(std::size(items));
  for (auto&& item : items) made.push_back(std::invoke(make, item));
  return made;
}

}  // namespace wingbeat::engine
