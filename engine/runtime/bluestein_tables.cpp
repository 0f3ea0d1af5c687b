#include "engine/runtime/bluestein_tables.hpp"

#include <algorithm>

#include "engine/common/log.hpp"
#include "engine/runtime/starter/sources.hpp"

namespace wingbeat::engine {
namespace {

namespace filters = wb::filters;

// Under this many entries the host is done sooner than a GPU has loaded the kernel.
constexpr int64_t kLeastOnDevice = 1024;

// The low table of a root's powers, and then the high one.
template <class Real>
struct PowerTables {
  PowerTables(int sign, int64_t order) : low_bits(ceil_log2(order) / 2) {
    const auto add = [&](int64_t k) {
      const std::complex<Real> root = root_of_unity<Real>(sign * k, order);
      entries.push_back({root.real(), root.imag()});
    };
    for (int64_t k = 0; k < int64_t{1} << low_bits; ++k) add(k);
    for (int64_t k = 0; k < order; k += int64_t{1} << low_bits) add(k);
  }

  filters::Powers<FilterReal<Real>> at(const void* first) const {
    const auto* const low = static_cast<const filters::Complex<FilterReal<Real>>*>(first);
    return {low, low + (int64_t{1} << low_bits), low_bits};
  }

  int low_bits;
  std::vector<filters::Complex<FilterReal<Real>>> entries;
};

// The filter is the spectrum of the conjugate chirp.
template <class Real>
PowerTables<Real> chirp_powers(const Table& table) {
  return {table.kind == Table::Kind::chirp ? table.sign : -table.sign, 2 * table.length};
}

template <class Real>
FilterReal<Real> reciprocal_count(const Table& table) {
  return Real(1) / Real(table.count);
}

std::string_view filter_cubin(const Device& device, const Ring& ring) {
  if (!device.runs_cubins() || !ring.is_complex || is_emulated(ring.precision)) return {};
  for (const FilterKernel& kernel : kFilterKernels) {
    if (kernel.real == ring.compute) return shipped_cubin(kernel.name, device.spec().architecture);
  }
  return {};
}

template <class Real>
class DeviceSteps {
 public:
  using Work = filters::Work<FilterReal<Real>>;
  using Value = filters::Complex<FilterReal<Real>>;

  DeviceSteps(Device& device, const Table& table) : device_(device), table_(table) {}

  void run(const Kernel& kernel, std::byte* to) {
    const auto chirp = uploaded(chirp_powers<Real>(table_));
    if (table_.kind == Table::Kind::chirp) {
      add(Work::Step::chirp, to, table_.entries()).powers = chirp;
    } else {
      add_filter(chirp, to);
    }
    const auto stream = device_.open_timed_stream();
    for (const Work& work : works_) {
      const Launch launch{&kernel, static_cast<uint32_t>(ceil_div(work.entries, filters::kThreads)), &work};
      device_.submit({.launches = {&launch, 1}, .stream = stream->handle()});
    }
    device_.synchronise(stream->handle());
  }

 private:
  void add_filter(const filters::Powers<FilterReal<Real>>& chirp, std::byte* to) {
    const int64_t count = table_.count;
    auto* values = reinterpret_cast<Value*>(memory_.emplace_back(device_.allocate(3 * count * sizeof(Value))).get());
    Value* spare = values + count;
    Value* const roots = spare + count;
    add(Work::Step::wrapped_chirp, values, count).powers = chirp;
    add(Work::Step::roots, roots, count).powers = uploaded(PowerTables<Real>(-1, count));
    int64_t done = 1;
    for (const int64_t radix : prime_factors(count)) {
      Work& step = add(Work::Step::stockham, spare, count);
      step.from = values;
      step.roots = roots;
      step.radix = radix;
      step.done = std::exchange(done, done * radix);
      std::swap(values, spare);
    }
    Work& last = add(Work::Step::store, to, table_.entries());
    last.from = values;
    last.scale = reciprocal_count<Real>(table_);
    for (const Table::Digit& digit : table_.digits) last.digits[last.digit_count++] = {digit.extent, digit.weight};
  }

  Work& add(typename Work::Step step, void* to, int64_t entries) {
    return works_.emplace_back(
        Work{.step = step, .entries = entries, .length = table_.length, .count = table_.count, .to = to});
  }

  filters::Powers<FilterReal<Real>> uploaded(const PowerTables<Real>& powers) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(powers.entries));
    std::byte* const copy = memory_.emplace_back(device_.allocate(bytes.size())).get();
    device_.upload(copy, bytes);
    return powers.at(copy);
  }

  Device& device_;
  const Table& table_;
  std::vector<DeviceMemory> memory_;
  std::vector<Work> works_;
};

}  // namespace

template <class Real>
std::vector<filters::Complex<FilterReal<Real>>> bluestein_values(const Table& table) {
  using Value = filters::Complex<FilterReal<Real>>;
  const PowerTables<Real> chirp_tables = chirp_powers<Real>(table);
  const auto chirp = chirp_tables.at(chirp_tables.entries.data());
  std::vector<Value> values(table.count);
  if (table.kind == Table::Kind::chirp) {
    for (int64_t j = 0; j < table.count; ++j) values[j] = filters::chirp(chirp, j, table.length);
    return values;
  }
  const PowerTables<Real> root_tables(-1, table.count);
  std::vector<Value> roots(table.count);
  for (int64_t j = 0; j < table.count; ++j) {
    values[j] = filters::wrapped_chirp(chirp, j, table.length, table.count);
    roots[j] = root_tables.at(root_tables.entries.data()).at(j);
  }
  values = host_dft(std::move(values), roots, filters::AddProduct{});
  const FilterReal<Real> scale = reciprocal_count<Real>(table);
  for (Value& bin : values) bin = filters::scaled(bin, scale);
  return in_stored_order(table, values);
}

template std::vector<filters::Complex<double>> bluestein_values<double>(const Table&);
template std::vector<filters::Complex<F64x2>> bluestein_values<long double>(const Table&);
template std::vector<filters::Complex<Quad>> bluestein_values<Quad>(const Table&);

bool is_made_on_device(const Device& device, const Ring& ring, const Table& table) {
  return is_bluesteins(table) && table.count >= kLeastOnDevice && std::ssize(table.digits) <= filters::kMostDigits &&
         !filter_cubin(device, ring).empty();
}

bool make_on_device(Device& device, const Ring& ring, const Table& table, std::byte* to) {
  try {
    const auto kernel = device.load({.binary = std::string(filter_cubin(device, ring))}, filters::kThreads, 0);
    ring.compute == Scalar::f32 ? DeviceSteps<double>(device, table).run(*kernel, to)
                                : DeviceSteps<long double>(device, table).run(*kernel, to);
    return true;
  } catch (const Error& error) {
    log(LogLevel::info, "the host makes a table of {} entries: {}", table.count, error.what());
    return false;
  }
}

}  // namespace wingbeat::engine
