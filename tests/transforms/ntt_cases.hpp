#pragma once

#include <string_view>
#include <vector>

#include "tests/support/checker.hpp"

namespace wingbeat::testing {

// The largest primes that are 1 mod 2^17 under each power of two at which some arithmetic changes its bounds.
struct ClassPrime {
  int bits;
  std::string_view modulus;
};
inline constexpr ClassPrime kClassPrimes[] = {
    {28, "268042241"},
    {29, "536608769"},
    {30, "1073479681"},
    {31, "2147352577"},
    {32, "4293918721"},
    {50, "1125899903827969"},
    {60, "1152921504606584833"},
    {61, "2305843009211596801"},
    {62, "4611686018425815041"},
    {63, "9223372036844421121"},
    {64, "18446744073707716609"},
    {128, "340282366920938463463374607431759953921"},
    {254, "28948022309329048855892746252171976963317496166410141009864396001978268778497"},
    {255, "57896044618658097711785492504343953926634992332820282019728792003956551581697"}};

// Every ring, ordering and option across every kind of boundary, the longest first. All ask for worst-case operands,
// but for the longest.
std::vector<Case> ntt_cases();

}  // namespace wingbeat::testing
