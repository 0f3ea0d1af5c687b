#include "engine/device/compile_queue.hpp"

#include <doctest/doctest.h>

#include <latch>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace wingbeat::engine {

TEST_SUITE("load") {
  TEST_CASE("nested helpers all work at once, and their errands run on the first caller") {
    std::latch all_started(6);
    std::vector<std::thread::id> ran_on;
    const auto work = [&](size_t) {
      all_started.arrive_and_wait();
      on_calling_thread([&] { ran_on.push_back(std::this_thread::get_id()); });
    };
    side_by_side(2, [&](size_t) { side_by_side(3, work); });
    const bool all_ran_here = ran_on == std::vector(6, std::this_thread::get_id());
    CHECK(all_ran_here);
  }

  TEST_CASE("an errand's failure comes back through its helper, once every helper has ended") {
    int errands = 0;
    const auto work = [&](size_t i) {
      on_calling_thread([&] {
        ++errands;
        if (i > 0) throw std::runtime_error(std::to_string(i));
      });
    };
    CHECK_THROWS_WITH(side_by_side(4, work), "1");
    CHECK(errands == 4);
  }
}

}  // namespace wingbeat::engine
