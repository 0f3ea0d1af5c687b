#include <algorithm>
#include <array>
#include <utility>

#include "engine/files/refuse.hpp"
#include "tools/cli/code_arguments.hpp"
#include "tools/cli/job.hpp"
#include "tools/cli/output_names.hpp"
#include "tools/cli/precision_report.hpp"

namespace wingbeat::cli {
namespace {

// NumPy lacks some of the narrow floats, and all complex integers.
npy::Dtype saved_dtype(const npy::Dtype& stored) {
  if (stored.is_integer() ? !stored.is_complex : stored.scalar_bytes > 2) return stored;
  return npy::stored_dtype(stored.scalar_bytes > 2 ? "f64" : "f32", stored.is_complex);
}

files::Draft draft(const std::string& path, const Placement& placement, const Buffer& buffer) {
  npy::NpyHeader header{saved_dtype(placement.format.dtype), placement.shape};
  header.has_limb_axis = std::exchange(header.dtype.limbs, 1) == 2;
  const Shape shape = header.stored_shape();
  Buffer data(static_cast<size_t>(npy::element_count(shape)) * header.dtype.bytes());
  npy::convert(placement.shape, placement.format, buffer.data() + placement.array_offset, header.format(), data.data());
  return npy::draft_npy(path, header.dtype, shape, data);
}

void check_outputs(const RunRequest& request) {
  check_extension(request.output_path, ".npy");
  if (!request.scales_path) return;
  check_extension(*request.scales_path, ".npy");
  std::vector<std::string> others = request.array_paths;
  others.insert(others.end(), {request.output_path, request.input_path, request.filter_path.value_or("")});
  check_own_file(*request.scales_path, "--scales", others);
}

Job load(const RunRequest& request) {
  const Files files(request);
  const Problem& problem = files.written.problem;
  if (problem.has_option("quantize") != request.scales_path.has_value()) {
    files::refuse("quantize= and --scales, the file for its scales, go together: give both or neither");
  }
  if (request.array_paths.size() + request.scalars.size() > 0 &&
      std::ranges::none_of(std::array{"load", "store", "between", "weighted"},
                           [&](const char* option) { return problem.has_option(option); })) {
    files::refuse("--array and --scalar are for load= or store= code, between= and weighted: leave them out");
  }
  return make_job(files, files.written);
}

}  // namespace

// The input is checked in full before a device is opened, so a bad file gets the same answer on every machine.
void run(const RunRequest& request) {
  check_outputs(request);
  Job job = load(request);
  const CodeArguments arguments(request.array_paths, request.scalars);
  std::vector<Binding> bindings = arguments.bindings();
  const Placement scales_placement = job.arrangement.scales;
  Buffer scales(scales_placement.buffer_bytes);
  if (request.scales_path) bindings.push_back({WINGBEAT_SCALES, scales.data(), scales.size()});
  const Plan plan(job.arrangement.problem, request.plan.options());
  const Result result = transform(std::move(job), plan, std::move(bindings));
  // Neither is replaced until both are written, since codes mean nothing with another run's scales.
  files::Draft output = draft(request.output_path, result.placement, result.buffer);
  if (request.scales_path) draft(*request.scales_path, scales_placement, scales).publish();
  output.publish();
  // The output file may be the standard output.
  if (result.statistics) print_statistics(stderr, *result.statistics);
}

}  // namespace wingbeat::cli
