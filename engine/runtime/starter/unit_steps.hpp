// A DFT unit as a list of steps, found by running the kernels' own template on the places of a line.
#pragma once

#include <vector>

#include "codelets/starter/program.hpp"

namespace wingbeat::engine {

struct UnitSteps {
  std::vector<wb::starter::UnitStep> steps;
  std::vector<unsigned char> places;  // Of the odd primes' values.
};

// With a positive sign the outputs are read backwards, as a complex unit does it.
UnitSteps dft_steps(int radix, int sign);

UnitSteps bit_reversal_steps(int radix);

}  // namespace wingbeat::engine
