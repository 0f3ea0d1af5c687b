#include "tools/cli/job.hpp"

#include <algorithm>
#include <utility>

#include "engine/files/refuse.hpp"
#include "tools/cli/residues.hpp"

namespace wingbeat::cli {
namespace {

void bind(wingbeat_operand first, int64_t fields, const Placement& placement, const Buffer& buffer,
          std::vector<Binding>& bindings) {
  const size_t bytes = buffer.size() / fields;
  for (int field = 0; field < fields; ++field)
    bindings.push_back(
        {first + field, buffer.data() + field * bytes + placement.pointer_offset, bytes - placement.array_offset});
}

// The file's filters may have been repeated.
WrittenProblem for_filters(const WrittenProblem& written, const Buffer& filters) {
  const Problem& problem = written.problem;
  if (filters.empty() || filters.size() == problem.filter().bytes) return written;
  const auto copies = static_cast<int64_t>(filters.size() / problem.filter().bytes);
  return {problem.with(fmt::format("filters={}", copies * problem.filter_count())), written.has_batch};
}

}  // namespace

Files::Files(const RunRequest& request)
    : filters(request.filter_path, request.has_two_limbs),
      written(parse_for_file(filters.completed(request.plan.problem))),
      input(npy::read_npy(request.input_path)),
      axes(request.axes) {
  if (!request.has_two_limbs) return;
  if (!written.problem.type_name().ends_with("x2"))
    files::refuse("--limbs is for f32x2 and f64x2 data, not {}: leave it out", written.problem.type_name());
  input.header.take_limb_axis("input");
}

Job make_job(const Files& files, const WrittenProblem& written) {
  Buffer filters = files.filters.filters_for(written.problem);
  const npy::NpyArray& array = files.input;
  Arrangement arrangement = arrange(for_filters(written, filters), array.header.shape, files.axes);
  const Placement& input = arrangement.input;
  Buffer buffer(std::max(input.buffer_bytes, written.problem.is_in_place() ? arrangement.output.buffer_bytes : 0));
  const npy::Format words{word_dtype(written.problem, input.format.dtype, "isigned"), input.format.strides};
  npy::convert(input.shape, array.header.format(), array.data.data(), words, buffer.data() + input.array_offset,
               input_residues(arrangement, words.dtype));
  return {std::move(arrangement), std::move(buffer), std::move(filters)};
}

Result transform(Job job, const Plan& plan, std::vector<Binding> bindings) {
  const auto& [problem, input, output, scales] = job.arrangement;
  const bool in_place = problem.is_in_place();
  Result result{output, Buffer(in_place ? 0 : output.buffer_bytes)};
  bind(WINGBEAT_INPUT_FIELD, problem.input_fields(), input, job.input, bindings);
  bind(WINGBEAT_OUTPUT_FIELD, problem.output_fields(), output, in_place ? job.input : result.buffer, bindings);
  if (!job.filters.empty()) bindings.push_back({WINGBEAT_FILTER, job.filters.data(), job.filters.size()});
  if (problem.is_instrumented())
    bindings.push_back({WINGBEAT_STATISTICS, &result.statistics.emplace(), sizeof(Statistics)});
  plan.execute_host(bindings);
  if (in_place) result.buffer = std::move(job.input);
  return result;
}

}  // namespace wingbeat::cli
