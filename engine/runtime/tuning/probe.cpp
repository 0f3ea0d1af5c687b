#include "engine/runtime/tuning/probe.hpp"

#include <algorithm>
#include <cmath>

#include "engine/math/integers.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/operators/list.hpp"
#include "engine/operators/ntt/definition.hpp"
#include "engine/problem/layout.hpp"
#include "engine/problem/validate.hpp"

namespace wingbeat::engine {
namespace {

// Declares types for the host, and keeps their text for the kernel.
#define WINGBEAT_SHARED_WITH_KERNEL(...) \
  __VA_ARGS__                            \
  constexpr const char* kSharedText = #__VA_ARGS__;

// clang-format off
WINGBEAT_SHARED_WITH_KERNEL(
  constexpr int kThreads = 256;
  constexpr int kMostDimensions = 20;
  enum class Job { fill, sum_f16, sum_bf16, sum_f32, sum_f64, hash };
  struct ProbeArguments {
    Job job;
    int rank;
    long long threads;
    long long count;
    const void* source;
    void* target;
    unsigned long long random[4];
    unsigned long long fixed[4];
    long long extents[kMostDimensions];  // The fastest first.
    long long strides[kMostDimensions];
  };
)
// clang-format on
#undef WINGBEAT_SHARED_WITH_KERNEL

// A planning form may have two more batch axes than its problem, and an element's own scalars are a dimension too.
static_assert(kMostDimensions >= kMaxRank + kMaxBatchAxes + 3);

constexpr const char* kKernelText = R"(
using Word = unsigned long long;

WB_INLINE Word noise(Word index) {
  index = (index + 1) * 0x9e3779b97f4a7c15ULL;
  index = (index ^ (index >> 30)) * 0xbf58476d1ce4e5b9ULL;
  index = (index ^ (index >> 27)) * 0x94d049bb133111ebULL;
  return index ^ (index >> 31);
}

template <class Scalar>
WB_INLINE Scalar scalar_at(const ProbeArguments& arguments, long long index) {
  long long offset = 0;
  for (int d = 0; d + 1 < arguments.rank; ++d) {
    offset += index % arguments.extents[d] * arguments.strides[d];
    index /= arguments.extents[d];
  }
  offset += index * arguments.strides[arguments.rank - 1];
  return wb::load_global<wb::Caching::normal>(static_cast<const Scalar*>(arguments.source) + offset);
}

WB_INLINE double value_at(const ProbeArguments& arguments, long long index) {
  if (arguments.job == Job::sum_f16) return wb::to_float(scalar_at<wb::Half>(arguments, index));
  if (arguments.job == Job::sum_bf16) return wb::to_float(scalar_at<wb::BFloat>(arguments, index));
  if (arguments.job == Job::sum_f32) return scalar_at<float>(arguments, index);
  return scalar_at<double>(arguments, index);
}

WB_KERNEL(kThreads, 1, ProbeArguments) {
  const long long thread = static_cast<long long>(wb::block_index()) * kThreads + wb::thread_index();
  if (thread >= arguments.threads) return;
  double sum = 0;
  double squares = 0;
  Word hash = 0;
  for (long long index = thread; index < arguments.count; index += arguments.threads) {
    if (arguments.job == Job::fill) {
      const Word word = (noise(index) & arguments.random[index % 4]) | arguments.fixed[index % 4];
      wb::store_global<wb::Caching::normal>(static_cast<Word*>(arguments.target) + index, word);
    } else if (arguments.job == Job::hash) {
      hash += noise(noise(index) ^ scalar_at<unsigned>(arguments, index));
    } else {
      const double value = value_at(arguments, index);
      sum += noise(~index) >> 63 != 0 ? value : -value;
      squares += value * value;
    }
  }
  if (arguments.job == Job::fill) return;
  double* const bucket = static_cast<double*>(arguments.target) + 2 * thread;
  wb::store_global<wb::Caching::normal>(bucket, sum + static_cast<double>(hash >> 11));
  wb::store_global<wb::Caching::normal>(bucket + 1, squares);
}
)";

constexpr int64_t kMostThreads = 1 << 16;
constexpr int64_t kLeastPerThread = 16;

struct ProbedFormat {
  Job job;
  int mantissa_bits;
  int bias;
  double tolerance;  // Over the largest of 2^16 errors that two right outputs can show.
};

// Double words are compared limb by limb, so only as closely as one limb.
ProbedFormat format_of(Scalar type) {
  type = limb_of(type);
  if (type == Scalar::f16) return {Job::sum_f16, 10, 15, 8e-3};
  if (type == Scalar::bf16) return {Job::sum_bf16, 7, 127, 5e-2};
  return type == Scalar::f32 ? ProbedFormat{Job::sum_f32, 23, 127, 1e-4} : ProbedFormat{Job::sum_f64, 52, 1023, 1e-12};
}

// The same scalar in each place of a pattern's 32 bytes.
std::array<uint64_t, 4> repeated(uint64_t scalar, int bytes) {
  for (int bits = 8 * bytes; bits < 64; bits *= 2) scalar |= scalar << bits;
  return {scalar, scalar, scalar, scalar};
}

uint64_t low_bits(int count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << std::max(count, 0)) - 1; }

// A zeta convolution's result is a difference of far larger sums, and keeps their rounding errors.
double cancellation_of(const Problem& problem) {
  if (!convolves(problem) || !(goes_by(problem, subset_zeta_operator()) || goes_by(problem, superset_zeta_operator())))
    return 1;
  double factor = 1;
  for (const Axis& axis : problem.axes) factor *= std::pow(axis.length, 0.25);
  return factor;
}

void enqueue(Device& device, const Kernel& kernel, const ProbeArguments& arguments, std::span<const Region> regions,
             void* stream) {
  const Launch launch{&kernel, static_cast<uint32_t>(ceil_div(arguments.threads, kThreads)), &arguments};
  device.submit({.regions = regions, .launches = {&launch, 1}, .stream = stream});
}

int64_t threads_for(int64_t count) { return std::min(kMostThreads, ceil_div(count, kLeastPerThread)); }

}  // namespace

Pattern input_pattern(const Problem& problem) {
  const int bytes = bytes_of(limb_of(problem.type));
  if (is_integer(problem.type)) {
    int bits = 8 * bytes;
    for (const Natural& modulus : ntt_of(problem).moduli) bits = std::min(bits, modulus.bits() - 1);
    if (bytes < kPatternBytes) return {repeated(low_bits(bits), bytes)};
    return {{low_bits(bits), low_bits(bits - 64), low_bits(bits - 128), low_bits(bits - 192)}};
  }
  // Input and output share the transform's growth between them, so that both fit a half.
  double growth = total_scale(problem);
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) growth *= std::sqrt(transform_length(problem, axis));
  const ProbedFormat format = format_of(problem.type);
  const auto exponent = static_cast<uint64_t>(format.bias - 1 - std::clamp(std::ilogb(growth) / 2, 0, 10));
  // The low limbs of double words stay zero.
  const auto pattern_of = [&](uint64_t limb) {
    return problem.type == Scalar::f64x2 ? std::array<uint64_t, 4>{limb, 0, limb, 0}
                                         : repeated(limb, bytes_of(problem.type));
  };
  return {pattern_of(uint64_t{1} << (8 * bytes - 1) | low_bits(format.mantissa_bits)),
          pattern_of(exponent << format.mantissa_bits)};
}

bool agree(const Problem& problem, const Digest& a, const Digest& b) {
  if (is_integer(problem.type)) return a == b;
  const double tolerance =
      format_of(problem.compute == Scalar::f16 ? Scalar::bf16 : problem.type).tolerance * cancellation_of(problem);
  // A bucket that happens to be small still has errors of the usual size. The smaller output sets that size.
  double usual = 0;
  for (size_t i = 0; i < a.size(); ++i) usual += std::min(a[i].squares, b[i].squares) / double(a.size());
  return std::equal(a.begin(), a.end(), b.begin(), [&](const Bucket& x, const Bucket& y) {
    return std::abs(x.sum - y.sum) <= tolerance * std::sqrt(std::max(usual, std::min(x.squares, y.squares)));
  });
}

Probe::Probe(std::shared_ptr<Device> device, void* stream)
    : device_(std::move(device)),
      stream_(stream),
      kernel_(device_->load(
          {"tuning-probe", std::string("#include \"codelets/hardware.hpp\"\n") + kSharedText + kKernelText}, kThreads,
          0)),
      buckets_(device_->allocate(kMostThreads * sizeof(Bucket))) {}

void Probe::fill(std::span<std::byte> memory, const Pattern& pattern) const {
  if (memory.empty()) return;
  const auto words = static_cast<int64_t>(memory.size() / sizeof(uint64_t));
  ProbeArguments arguments{.job = Job::fill, .threads = threads_for(words), .count = words, .target = memory.data()};
  std::copy(pattern.random.begin(), pattern.random.end(), arguments.random);
  std::copy(pattern.fixed.begin(), pattern.fixed.end(), arguments.fixed);
  const Region region{memory.data(), memory.size(), false, true};
  enqueue(*device_, *kernel_, arguments, {&region, 1}, stream_);
}

Digest Probe::digest(const Problem& problem, Side side, const std::byte* data) const {
  const bool is_exact = is_integer(problem.type);
  const int64_t scalars = element_bytes(problem, side) / (is_exact ? 4 : bytes_of(limb_of(problem.type)));
  ProbeArguments arguments{.job = is_exact ? Job::hash : format_of(problem.type).job,
                           .rank = 1,
                           .count = scalars,
                           .source = data,
                           .target = buckets_.get(),
                           .extents = {scalars},
                           .strides = {1}};
  std::vector<Dimension> dimensions = dimensions_of(problem, side);
  std::reverse(dimensions.begin(), dimensions.end());
  for (const Dimension& next : dimensions) {
    const int last = arguments.rank - 1;
    arguments.count *= next.extent;
    if (next.extent == 1 || next.stride * scalars == arguments.extents[last] * arguments.strides[last]) {
      arguments.extents[last] *= next.extent;
    } else {
      arguments.extents[arguments.rank] = next.extent;
      arguments.strides[arguments.rank++] = next.stride * scalars;
    }
  }
  arguments.threads = threads_for(arguments.count);

  Digest digest(arguments.threads);
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(digest));
  const ByteSpan span = byte_span(problem, side);
  const std::array regions{Region{data + span.first, static_cast<size_t>(span.size), true, false},
                           Region{buckets_.get(), bytes.size(), false, true}};
  enqueue(*device_, *kernel_, arguments, regions, stream_);
  device_->synchronise(stream_);
  device_->download(bytes, buckets_.get());
  return digest;
}

size_t Jury::hear(const Mapping& mapping, Digest output) {
  size_t camp = 0;
  while (camp < camps_.size() && !agree(form_, camps_[camp].output, output)) ++camp;
  if (camp == camps_.size()) camps_.push_back({std::move(output)});
  camps_[camp].formulas.insert(to_text(mapping.formula));
  ++camps_[camp].members;
  return camp;
}

bool Jury::has_heard_besides(const Formula& formula) const {
  const std::string text = to_text(formula);
  return std::ranges::any_of(camps_,
                             [&](const Camp& camp) { return camp.formulas.size() > camp.formulas.count(text); });
}

std::optional<size_t> Jury::verdict() const {
  const auto votes = collect(camps_, [](const Camp& camp) { return std::pair{camp.formulas.size(), camp.members}; });
  const auto most = std::max_element(votes.begin(), votes.end());
  if (most == votes.end() || std::count(votes.begin(), votes.end(), *most) > 1) return std::nullopt;
  return most - votes.begin();
}

}  // namespace wingbeat::engine
