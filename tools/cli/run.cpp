#include <utility>

#include "tools/cli/job.hpp"
#include "tools/cli/precision_report.hpp"

namespace wingbeat::cli {
namespace {

void save(const std::string& path, const Placement& placement, const Buffer& buffer) {
  const npy::Dtype& stored = placement.format.dtype;
  npy::NpyHeader header{stored.scalar_bytes == 2 ? npy::stored_dtype("f32", stored.is_complex) : stored,
                        placement.shape};
  header.has_limb_axis = std::exchange(header.dtype.limbs, 1) == 2;
  const Shape shape = header.stored_shape();
  Buffer data(static_cast<size_t>(npy::element_count(shape)) * header.dtype.bytes());
  npy::convert(placement.shape, placement.format, buffer.data() + placement.array_offset, header.format(), data.data());
  npy::write_npy(path, header.dtype, shape, data);
}

Job load(const RunRequest& request) {
  const Files files(request);
  return make_job(files, files.written);
}

}  // namespace

// The input is checked in full before a device is opened, so a bad file gets the same answer on every machine.
void run(const RunRequest& request) {
  Job job = load(request);
  const Plan plan(job.arrangement.problem, request.plan.options());
  const Result result = transform(std::move(job), plan);
  save(request.output_path, result.placement, result.buffer);
  // The output file may be the standard output.
  if (result.statistics) print_statistics(stderr, *result.statistics);
}

}  // namespace wingbeat::cli
