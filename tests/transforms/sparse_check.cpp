#include "tests/transforms/sparse_check.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <map>
#include <numbers>

#include "tests/support/accuracy.hpp"
#include "tests/support/noise.hpp"

namespace wingbeat::testing {
namespace {

using Complex = std::complex<long double>;
using Impulses = std::map<int64_t, Complex>;

constexpr int kImpulses = 8;
constexpr int64_t kStretches = 64;

class Signal {
 public:
  Signal(engine::Device& device, engine::Scalar type, int64_t length)
      : device_(device),
        type_(type),
        bytes_(engine::bytes_of(type)),
        size_(2 * length * bytes_),
        memory_(device.allocate(size_)) {
    const std::array regions{engine::Region{data(), size_, false, true}};
    device.submit({.regions = regions, .zeroed = {data(), size_}});
    device.synchronise(nullptr);
  }

  std::byte* data() const { return memory_.get(); }

  void write(int64_t index, Complex value) {
    std::vector<std::byte> pair(2 * bytes_);
    write_scalar(type_, pair.data(), static_cast<double>(value.real()));
    write_scalar(type_, &pair[bytes_], static_cast<double>(value.imag()));
    device_.upload(data() + index * pair.size(), pair);
  }

  std::vector<Complex> read(int64_t first, int64_t count) const {
    std::vector<std::byte> stored(2 * count * bytes_);
    device_.download(stored, data() + 2 * first * bytes_);
    std::vector<Complex> values;
    for (size_t at = 0; at < stored.size(); at += 2 * bytes_) {
      values.emplace_back(read_scalar(type_, &stored[at]), read_scalar(type_, &stored[at + bytes_]));
    }
    return values;
  }

  // The mean of `term(index, value)` over stretches that include both ends.
  template <class Term>
  long double sampled_mean(const Term& term) const {
    const auto length = static_cast<int64_t>(size_ / (2 * bytes_));
    const int64_t count = std::min<int64_t>(length, 256);
    long double sum = 0;
    for (int64_t stretch = 0; stretch < kStretches; ++stretch) {
      int64_t index = (length - count) * stretch / (kStretches - 1);
      for (const Complex& value : read(index, count)) sum += term(index++, value);
    }
    return sum / (kStretches * count);
  }

 private:
  engine::Device& device_;
  engine::Scalar type_;
  size_t bytes_;
  size_t size_;
  engine::DeviceMemory memory_;
};

Complex spectrum_at(const Impulses& impulses, int64_t bin, int64_t length) {
  Complex sum = 0;
  for (const auto& [index, height] : impulses) {
    sum += height * std::polar(1.0L, -2 * std::numbers::pi_v<long double> * (index * bin % length) / length);
  }
  return sum;
}

}  // namespace

Outcome check_by_impulses(const engine::Plan& plan) {
  const engine::Blueprint& blueprint = plan.blueprint();
  const engine::Scalar type = blueprint.problem.type;
  const int64_t length = blueprint.problem.axes.front().length;
  const auto size = static_cast<long double>(length);
  Signal signal(plan.device(), type, length);
  const Signal spectrum(plan.device(), type, length);
  const engine::DeviceMemory workspace = plan.device().allocate(blueprint.workspace_bytes + 1);

  Impulses impulses;
  for (int i = 0; i < kImpulses; ++i) {
    impulses[static_cast<int64_t>(scramble(i) % length)] = {rounded(type, noise(2 * i)),
                                                            rounded(type, noise(2 * i + 1))};
  }
  for (const auto& [index, height] : impulses) signal.write(index, height);
  plan.execute(signal.data(), spectrum.data(), workspace.get(), blueprint.workspace_bytes, nullptr);
  plan.execute(spectrum.data(), signal.data(), workspace.get(), blueprint.workspace_bytes, nullptr);
  plan.device().synchronise(nullptr);

  const long double once = spectrum.sampled_mean(
      [&](int64_t bin, Complex value) { return std::norm(value - spectrum_at(impulses, bin, length)); });
  // Two transforms reverse the signal and multiply it by its length.
  const auto reversed = [&](int64_t index) { return (length - index) % length; };
  long double twice = size * signal.sampled_mean([&](int64_t index, Complex value) {
    return impulses.contains(reversed(index)) ? 0 : std::norm(value / size);
  });
  long double energy = 0;
  for (const auto& [index, height] : impulses) {
    twice += std::norm(signal.read(reversed(index), 1).front() / size - height);
    energy += std::norm(height);
  }
  // Each of the two transforms may use the whole bound. The comparison lets a NaN on either side through.
  const long double worse = std::isnan(once) || once > twice / 4 ? once : twice / 4;
  return {engine::to_text(blueprint.problem), blueprint.mapping, static_cast<double>(std::sqrt(worse / energy)),
          error_bound(blueprint, 0)};
}

}  // namespace wingbeat::testing
