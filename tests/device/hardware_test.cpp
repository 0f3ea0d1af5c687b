// codelets/hardware.hpp and its portable twin.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <random>
#include <set>
#include <sstream>

#include "engine/device/cuda/nvrtc.hpp"
#include "engine/device/embedded.hpp"
#include "tests/device/kernels.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/sandbox.hpp"

namespace wingbeat::testing {
namespace {

using namespace engine;

constexpr size_t kCases = 1 << 16;

enum Helper {
  half_to_float,
  float_to_half,
  bfloat_to_float,
  float_to_bfloat,
  add,
  subtract,
  multiply,
  fma_halves,
  fma_floats,
  fma_doubles,
  unfused,
  moves,
  two_halves,
  two_bfloats,
  shuffles,
  named_barriers,
  shared_signals,
  integer_products,
  carries,
  magnitudes_and_float8s,
  invariant_loads,
  shared_atomics,
  global_atomics,
  tickets,
  helper_count
};

// Each case has four words of operands, and its result is the first of four words.
const KernelSource kHelpers = kernel_with(R"(
  const unsigned at = 4 * (block_index() * 256 + t);
  const float x = get<float>(in + at), y = get<float>(in + at + 1), z = get<float>(in + at + 2);
  const HalfPair a{get(in + at)}, b{get(in + at + 1)}, c{get(in + at + 2)};
  const auto put_float = [&](float value) { value == value ? put(out + at, value) : put(out + at, ~0U); };
  put(out + at, Pack<unsigned, 4>{});
  if (variant == 0) put_float(to_float(get<Half>(in + at)));
  if (variant == 1) put(out + at, to_half(x));
  if (variant == 2) put_float(to_float(get<BFloat>(in + at)));
  if (variant == 3) put(out + at, to_bfloat(x));
  if (variant == 4) put(out + at, add(a, b));
  if (variant == 5) put(out + at, subtract(a, b));
  if (variant == 6) put(out + at, multiply(a, b));
  if (variant == 7) put(out + at, wb::fma(a, b, c));
  if (variant == 8) put_float(wb::fma(x, y, z));
  if (variant == 9) put_float(float(wb::fma(x / 3.0, 3.0, -double(x))));
  if (variant == 10) put_float(x * y + z);
  if (variant == 11) {
    using Four = Pack<unsigned, 4>;
    prefetch(in + at);
    prefetch_bytes((const char*)in + 4, 1000);
    copy_through_l1(16 * t, in + at);
    await_copies();
    store_shared(16 * t, load_global<Caching::constant>((const Four*)(in + at)));
    barrier();
    Four mirrored = load_shared<Four>(16 * (255 - t));
    mirrored.part[0] ^= load_global<Caching::streamed>(in + at) ^ load_global<Caching::l2>(in + at + 3);
    mirrored.part[1] ^= load_global<Caching::whole_lines>(in + at + 1);
    mirrored.part[2] ^= load_global<Caching::whole_lines>((const Pack<unsigned, 2>*)(in + at)).part[1];
    mirrored.part[3] ^= load_global<Caching::whole_lines>((const Four*)(in + at)).part[2];
    store_global<Caching::streamed>((Four*)(out + at), mirrored);
  }
  if (variant == 12) put(out + at, to_halves(x, y));
  if (variant == 13) put(out + at, to_bfloats(x, y));
  if (variant == 14) put(out + at, shuffle_xor(a.bits, block_index() % 32));
  if (variant == 15) {
    store_shared(4 * t, a.bits);
    if (t < 64) named_barrier<1, 64>();
    if (t >= 64) named_barrier<15, 192>();
    put(out + at, load_shared<unsigned>(4 * (t < 64 ? 63 - t : 319 - t)));
  }
  if (variant == 16) {
    if (t == 0) store_shared(1024, 0U);
    barrier();
    store_shared(4 * t, a.bits);
    signal_shared(1024);
    await_shared(1024, 256);
    put(out + at, load_shared<unsigned>(4 * (255 - t)));
  }
  const auto put_four = [&](auto... words) { put(out + at, Pack<unsigned, 4>{{unsigned(words)...}}); };
  const unsigned i = a.bits, j = b.bits, k = c.bits;
  if (variant == 17) {
    const unsigned long long wide = multiply_wide(i, j);
    put_four(lesser(i, j) ^ multiply_low(i, j, k), multiply_high(i, j), wide >> 16, multiply_signed(i, k, wide) >> 16);
  }
  if (variant == 18) {
    Carry carry, borrow;
    const unsigned first = carry.add(i, j, false), second = carry.add_low_product(i, k, j, true);
    const unsigned third = carry.add_high_product(i, j, k), top = carry.add(k, 0, true);
    const unsigned low = borrow.subtract(first, second, false), high = borrow.subtract(third, top, true);
    put_four(low, high, second, third);
  }
  if (variant == 19) {
    put_float(greater_magnitude(bit_cast<float>(i & 0x7fffffffU), y));
    put(out + at + 1, to_float8s<4>(to_float(get<Half>(in + at)), y));
    put(out + at + 2, to_float8s<5>(to_float(get<Half>(in + at)), y));
    put(out + at + 3, normal_reciprocal(bit_cast<float>(t == 0 ? 0x7f800000U : 0x00800000U + i % 0x7d000000U)));
  }
  if (variant == 20) {
    await_earlier_work();
    assume(t < block_threads());
    pin_address(in + at);
    put(out + at, load_invariant((const Pack<unsigned, 4>*)(in + opaque(at))));
    put(out + at, load_invariant(in + at + 3));
  }
  if (variant == 21) {
    if (t < 4) store_shared(4 * t, 0U);
    barrier();
    combine_shared(Combine::sum, 0, int(i % 999) - 500);
    combine_shared(Combine::smallest, 4, int(j));
    combine_shared(Combine::largest, 8, int(k));
    combine_shared(Combine::largest, 12, k);
    barrier();
    put(out + at, load_shared<Pack<unsigned, 4>>(0));
  }
  if (variant == 22) {
    long long* const word = (long long*)(scratch + at);
    put(word, get<long long>(in + at) / 2);
    combine_global(Combine(t % 3), word, get<long long>(in + at + 2) / 2);
    put(out + at, load_global<Caching::l2>(word));
  }
  if (variant == 23 && t == 0) {
    signal(counters + 128 + block_index() / 2);
    await(counters + 128 + block_index() / 2, 1);
    if (block_index() < 128) put(out + at, draw_ticket(counters + block_index()) + 1);
  }
)");

// Each warp finds C + 2 * A * B. Its 512 words are A, B and C as row-major floats, and the result replaces C.
const KernelSource kTiles = kernel_with(R"(
  const unsigned first = 512 * (t / 32), g = t % 32 / 4, c = 2 * (t % 4);
  const auto a_at = [&](int i, int p) { return get<float>(in + first + 16 * (g + 8 * (i % 2)) + c + 8 * (i / 2) + p); };
  const auto b_at = [&](int i, int p) { return get<float>(in + first + 256 + 8 * (c + 8 * i + p) + g); };
  const auto c_at = [&](int i) { return first + 384 + 8 * (g + 8 * (i / 2)) + c + i % 2; };
  float sums[4];
  for (int i = 0; i < 4; ++i) sums[i] = get<float>(in + c_at(i));
  const auto accumulate = [&](auto narrow) {
    decltype(narrow(0.F, 0.F)) a[4], b[2];
    for (int i = 0; i < 4; ++i) a[i] = narrow(a_at(i, 0), a_at(i, 1));
    for (int i = 0; i < 2; ++i) b[i] = narrow(b_at(i, 0), b_at(i, 1));
    if (variant == 0 || t != 37) multiply_tiles(sums, a, b);
  };
  accumulate([](float x, float y) { return to_halves(x, y); });
  accumulate([](float x, float y) { return to_bfloats(x, y); });
  for (int i = 0; i < 4; ++i) put(out + c_at(i), sums[i]);
)");

// The first operand takes every 16-bit pattern in its low half, or in its high half above a tie or a near tie.
std::vector<unsigned> operands_for(int helper) {
  std::mt19937 random(helper);
  std::vector<unsigned> words(4 * kCases);
  for (unsigned& word : words) word = random();
  const unsigned tie = helper == float_to_half ? 0x1000 : 0x8000;
  for (unsigned i = 0; i < kCases; ++i) {
    unsigned& word = words[4 * i];
    const unsigned near_tie = (word & 0xffff & ~(2 * tie - 1)) + tie + (word >> 16) % 3 - 1;
    word = helper == float_to_half || helper == float_to_bfloat ? i << 16 | near_tie : (word & 0xffff0000) | i;
  }
  return words;
}

std::vector<unsigned> results_of(Device& device, int helper) {
  return run_kernel(device, *device.load(kHelpers, 256, 4096), kCases / 256, {helper}, operands_for(helper));
}

// A 16-bit float by its definition. Infinity counts as the next power of two, which is how rounding treats it.
struct Format {
  int fraction_bits;
  int bias;

  unsigned infinity() const { return 0x7fffU >> fraction_bits << fraction_bits; }
  bool is_finite(unsigned bits) const { return (bits & 0x7fff) < infinity(); }

  long double value(unsigned bits) const {
    const int field = static_cast<int>((bits & 0x7fff) >> fraction_bits);
    const unsigned significand = (bits & ((1U << fraction_bits) - 1)) + (field != 0 ? 1U << fraction_bits : 0);
    return std::ldexp((bits & 0x8000) != 0 ? -1.0L : 1.0L, std::max(field, 1) - bias - fraction_bits) * significand;
  }

  // By bisection, which shares nothing with the code under test.
  unsigned nearest(long double exact) const {
    if (std::isnan(exact)) return 0x7fff;
    unsigned below = 0;
    for (unsigned step = 0x4000; step != 0; step /= 2) {
      if (below + step < infinity() && value(below + step) <= std::abs(exact)) below += step;
    }
    const long double middle = (value(below) + value(below + 1)) / 2;
    const bool up = std::abs(exact) > middle || (std::abs(exact) == middle && below % 2 == 1);
    return (std::signbit(exact) ? 0x8000 : 0) + below + (up ? 1 : 0);
  }
};
constexpr Format kHalf{10, 15};
constexpr Format kBFloat{7, 127};

bool is_right_pair(int helper, const unsigned* operands, unsigned result, int shift) {
  if (!std::all_of(operands, operands + 3, [&](unsigned word) { return kHalf.is_finite(word >> shift); })) return true;
  const long double a = kHalf.value(operands[0] >> shift);
  const long double b = kHalf.value(operands[1] >> shift);
  const long double c = kHalf.value(operands[2] >> shift);
  const long double exact = helper == add ? a + b : helper == subtract ? a - b : helper == multiply ? a * b : a * b + c;
  return (result >> shift & 0xffff) == kHalf.nearest(exact);
}

bool is_right(int helper, const unsigned* operands, unsigned result) {
  if (helper >= add) return is_right_pair(helper, operands, result, 0) && is_right_pair(helper, operands, result, 16);
  const Format format = helper <= float_to_half ? kHalf : kBFloat;
  if (helper == float_to_half || helper == float_to_bfloat)
    return result == format.nearest(std::bit_cast<float>(*operands));
  const auto wide = std::bit_cast<float>(result);
  if (format.is_finite(*operands))
    return result == std::bit_cast<unsigned>(static_cast<float>(format.value(*operands)));
  return (*operands & 0x7fff) == format.infinity() ? std::isinf(wide) : std::isnan(wide);
}

// The names of the functions that are declared directly in namespace wb.
std::multiset<std::string> functions_in(std::span<const EmbeddedFile> files) {
  std::string text;
  for (const EmbeddedFile& file : files) {
    if (std::string_view(file.path).find("/hardware") != std::string_view::npos) text += file.text;
  }
  std::multiset<std::string> names;
  std::istringstream lines(text);
  int depth = 0;
  for (std::string line; std::getline(lines, line);) {
    depth += (line.starts_with("namespace ") ? 1 : 0) - (line.starts_with("}  // namespace") ? 1 : 0);
    if (depth != 1 || !line.starts_with("WB_INLINE ")) continue;
    const std::string head = line.substr(0, line.find('('));
    names.insert(head.substr(head.rfind(' ') + 1));
  }
  return names;
}

TEST_SUITE_BEGIN("device");

TEST_CASE("the twin has exactly the functions of hardware.hpp") {
  CHECK(functions_in(codelet_files()).contains("barrier"));
  CHECK(functions_in(codelet_files()) == functions_in(twin_files()));
}

TEST_CASE("the kernels here call every one of them") {
  const std::string text = kHelpers.text + kTiles.text + hopping_kernel(2).text;
  for (const std::string& name : functions_in(codelet_files())) {
    CHECK_MESSAGE(std::min(text.find(name + "("), text.find(name + "<")) != std::string::npos, name);
  }
}

TEST_CASE("the twin's atomics combine the words of a whole block") {
  const std::vector<unsigned> operands = operands_for(shared_atomics);
  std::array<int, 3> expected{};
  unsigned largest = 0;
  for (size_t at = 0; at < 1024; at += 4) {
    expected[0] += static_cast<int>(operands[at] % 999) - 500;
    expected[1] = std::min(expected[1], static_cast<int>(operands[at + 1]));
    expected[2] = std::max(expected[2], static_cast<int>(operands[at + 2]));
    largest = std::max(largest, operands[at + 2]);
  }
  const std::vector<unsigned> results = results_of(*open_device("emulator"), shared_atomics);
  CHECK(std::equal(expected.begin(), expected.end(), results.begin(), [](int a, unsigned b) { return a == int(b); }));
  CHECK(results[3] == largest);
}

TEST_CASE("the twin's 16-bit floats round to nearest even") {
  const auto emulator = open_device("emulator");
  for (int helper = 0; helper <= fma_halves; ++helper) {
    const std::vector<unsigned> operands = operands_for(helper);
    const std::vector<unsigned> results = results_of(*emulator, helper);
    size_t at = 0;
    while (at < results.size() && is_right(helper, &operands[at], results[at])) at += 4;
    CHECK_MESSAGE(at == results.size(), "helper ", helper);
  }
}

TEST_CASE("a pair of conversions puts the first value in the low half") {
  const auto emulator = open_device("emulator");
  for (const auto& [helper, format] : {std::pair{two_halves, kHalf}, std::pair{two_bfloats, kBFloat}}) {
    const std::vector<unsigned> operands = operands_for(helper);
    const auto narrow = [&operands, to = format](size_t at) { return to.nearest(std::bit_cast<float>(operands[at])); };
    const std::vector<unsigned> results = results_of(*emulator, helper);
    for (size_t at = 0; at < 1024; at += 4) CHECK(results[at] == (narrow(at) | narrow(at + 1) << 16));
  }
}

TEST_CASE("a shuffle brings the word of the lane that differs by the mask") {
  const std::vector<unsigned> operands = operands_for(shuffles);
  const std::vector<unsigned> results = results_of(*test_device(), shuffles);
  size_t thread = 0;
  while (thread < kCases && results[4 * thread] == operands[4 * (thread ^ (thread / 256 % 32))]) ++thread;
  CHECK(thread == kCases);
}

// Small integers keep every sum exact, so the GPU and the twin must both give these bits.
TEST_CASE("tiles multiply as matrices do") {
  const auto device = test_device()->spec().architecture >= 80 ? test_device() : open_device("emulator");
  std::mt19937 random(1);
  std::vector<unsigned> words(3 * 512);
  for (unsigned& word : words) word = std::bit_cast<unsigned>(static_cast<float>(random() % 201) - 100);
  const auto results = run_kernel(*device, *device->load(kTiles, 96, 0), 1, {0}, words);
  for (size_t first = 0; first < words.size(); first += 512) {
    const auto value = [&](size_t at) { return std::bit_cast<float>(words[first + at]); };
    for (size_t at = 0; at < 128; ++at) {
      float sum = value(384 + at);
      for (size_t k = 0; k < 16; ++k) sum += 2 * value(at / 8 * 16 + k) * value(256 + k * 8 + at % 8);
      CHECK(std::bit_cast<float>(results[first + 384 + at]) == sum);
    }
  }
}

TEST_CASE("the emulator reports a lane that misses its warp's multiplication") {
  const auto emulator = open_device("emulator");
  CHECK_THROWS_WITH(run_kernel(*emulator, *emulator->load(kTiles, 64, 0), 1, {1}, std::vector<unsigned>(1024)),
                    doctest::Contains("only 31 of its 32 lanes"));
}

TEST_CASE("every helper compiles with NVRTC") {
  for (const int architecture : {75, 90}) CHECK(compile_cubin(kHelpers, architecture).starts_with("\177ELF"));
  for (const int architecture : {75, 90}) CHECK(compile_cubin(hopping_kernel(2), architecture).starts_with("\177ELF"));
  for (const int architecture : {80, 90}) CHECK(compile_cubin(kTiles, architecture).starts_with("\177ELF"));
}

TEST_CASE("every helper gives the same bits on the GPU as its twin" * doctest::skip(!on_gpu())) {
  for (int helper = 0; helper < helper_count; ++helper) {
    const std::vector<unsigned> real = results_of(*test_device(), helper);
    const std::vector<unsigned> twin = results_of(*open_device("emulator"), helper);
    const auto [on_real, on_twin] = std::mismatch(real.begin(), real.end(), twin.begin());
    if (on_real == real.end()) continue;
    FAIL_CHECK(fmt::format("helper {}, word {}: {:x} on the GPU, {:x} in the twin", helper, on_real - real.begin(),
                           *on_real, *on_twin));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace wingbeat::testing
