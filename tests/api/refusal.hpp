#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <string>

#include "engine/files/refuse.hpp"
#include "tests/support/mention.hpp"
#include "wingbeat/wingbeat.hpp"

namespace wingbeat::testing {

inline void expect_bad_request(const std::function<void()>& action, const std::string& cause) {
  try {
    action();
    FAIL_CHECK("accepted, instead of refusing with: " << cause);
  } catch (const files::Refusal& refusal) {
    expect_mention(refusal.what(), cause);
  } catch (const wingbeat::Error& error) {
    CHECK(error.status() == WINGBEAT_BAD_REQUEST);
    expect_mention(error.what(), cause);
  }
}

}  // namespace wingbeat::testing
