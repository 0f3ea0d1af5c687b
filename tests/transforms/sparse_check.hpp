#pragma once

#include "tests/support/checker.hpp"

namespace wingbeat::testing {

// Checks one forward, packed, one-dimensional fft that is too long for the host to transform. A few impulses go in,
// and stretches of their dense spectrum are compared with the closed form. That spectrum is then transformed too: a
// fault anywhere in it spreads over the whole second result, which must again be the impulses.
Outcome check_by_impulses(const engine::Plan& plan);

}  // namespace wingbeat::testing
