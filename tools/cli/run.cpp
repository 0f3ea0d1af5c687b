#include <algorithm>

#include "npy/npy.hpp"
#include "tools/cli/arrangement.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/filters.hpp"
#include "tools/cli/residues.hpp"

namespace wingbeat::cli {
namespace {

using Buffer = std::vector<std::byte>;

struct Input {
  Arrangement arrangement;
  Buffer buffer;
  Buffer filters;
};

Input load(const RunRequest& request) {
  const FilterFile filter_file(request.filter_path);
  const WrittenProblem written = parse_for_file(filter_file.completed(request.plan.problem));
  Buffer filters = filter_file.filters_for(written.problem);
  const npy::NpyArray array = npy::read_npy(request.input_path);
  Arrangement arrangement = arrange(written, array.header.shape, request.axes);
  const Placement& input = arrangement.input;
  Buffer buffer(std::max(input.buffer_bytes, written.problem.is_in_place() ? arrangement.output.buffer_bytes : 0));
  npy::convert(input.shape, array.header.format(), array.data.data(), input.format, buffer.data() + input.array_offset);
  return {std::move(arrangement), std::move(buffer), std::move(filters)};
}

Binding bind(wingbeat_operand operand, const Placement& placement, const Buffer& buffer) {
  return {operand, buffer.data() + placement.pointer_offset, buffer.size() - placement.array_offset};
}

Buffer transform(const Arrangement& arrangement, Buffer input, const Buffer& filters, const Options& options) {
  const bool in_place = arrangement.problem.is_in_place();
  Buffer output(in_place ? 0 : arrangement.output.buffer_bytes);
  check_reduced(arrangement, input.data());
  const Plan plan(arrangement.problem, options);
  std::vector<Binding> bindings{bind(WINGBEAT_INPUT, arrangement.input, input),
                                bind(WINGBEAT_OUTPUT, arrangement.output, in_place ? input : output)};
  if (!filters.empty()) bindings.push_back({WINGBEAT_FILTER, filters.data(), filters.size()});
  plan.execute_host(bindings);
  return std::move(in_place ? input : output);
}

void save(const std::string& path, const Placement& placement, const Buffer& buffer) {
  const npy::Dtype& stored = placement.format.dtype;
  const npy::Format format{stored.scalar_bytes == 2 ? npy::stored_dtype("f32", stored.is_complex) : stored,
                           npy::packed_strides(placement.shape)};
  Buffer data(static_cast<size_t>(npy::element_count(placement.shape)) * format.dtype.bytes());
  npy::convert(placement.shape, placement.format, buffer.data() + placement.array_offset, format, data.data());
  npy::write_npy(path, format.dtype, placement.shape, data);
}

}  // namespace

// The input is checked in full before a device is opened, so a bad file gets the same answer on every machine.
void run(const RunRequest& request) {
  Input input = load(request);
  const Buffer result = transform(input.arrangement, std::move(input.buffer), input.filters, request.plan.options());
  save(request.output_path, input.arrangement.output, result);
}

}  // namespace wingbeat::cli
