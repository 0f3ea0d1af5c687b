#include "engine/api/cufft/plan.hpp"

#include <algorithm>

#include "engine/common/log.hpp"

namespace wingbeat::cufft {
namespace {

constexpr const char* kNoWorkArea = "the plan was given no work area";

bool overlap(const std::byte* input, const Layout& read, const std::byte* output, const Layout& written) {
  const std::byte* const first_read = input + read.first_byte;
  const std::byte* const first_written = output + written.first_byte;
  return std::less{}(first_read, first_written + written.bytes) && std::less{}(first_written, first_read + read.bytes);
}

void check_property(cufftProperty property) {
  if (property == NVFFT_PLAN_PROPERTY_INT64_MAX_NUM_HOST_THREADS)
    refuse(CUFFT_NOT_SUPPORTED, "a plan has no limit on its host threads");
  if (property != NVFFT_PLAN_PROPERTY_INT64_PATIENT_JIT)
    throw Unserved(fmt::format("{} is not a known cufftProperty", static_cast<int>(property)), CUFFT_INVALID_VALUE);
}

void check_real_alignment(const void* reals, size_t pair_bytes) {
  if (reinterpret_cast<uintptr_t>(reals) % pair_bytes != 0)
    refuse(CUFFT_INVALID_VALUE, "cuFFT's real arrays must be aligned like complex ones, to {} bytes", pair_bytes);
}

Way way_of(const Execution& execution) {
  return {execution.direction == CUFFT_INVERSE, execution.input == execution.output};
}

Size* extents_or_null(Embedding& embedding) { return embedding.extents.empty() ? nullptr : embedding.extents.data(); }

}  // namespace

size_t work_bytes_for(const Request& request) try {
  check(request);
  return Ways(request, Site()).work_bytes();
} catch (...) {
  rethrow_as_failure(CUFFT_INTERNAL_ERROR);
}

size_t CufftPlan::make(Request request) try {
  if (made_) refuse(CUFFT_INVALID_PLAN, "the plan is already made");
  check(request);
  const Site site;
  const Ways ways(request, site);
  const size_t bytes = ways.work_bytes();
  const Made& plan = made_.emplace(Made{site, ways, bytes, allocates_ && bytes > 0 ? site.allocate(bytes) : nullptr});
  if (plan.own_area) work_area_ = plan.own_area.get();
  request_ = std::move(request);
  return bytes;
} catch (...) {
  rethrow_as_failure(CUFFT_INTERNAL_ERROR);
}

const CufftPlan::Made& CufftPlan::made() const {
  if (!made_) refuse(CUFFT_INVALID_PLAN, "the plan is not made yet");
  return *made_;
}

size_t CufftPlan::work_bytes() const { return made().work_bytes; }

void CufftPlan::set_work_area(void* area) {
  if (made_) made_->own_area.reset();
  work_area_ = area;
}

void CufftPlan::limit_work_area(cufftXtWorkAreaPolicy policy) const {
  constexpr size_t kLongestLineBytes = 32 << 10;
  const size_t bytes = work_bytes();
  if (policy == CUFFT_WORKAREA_USER || policy == CUFFT_WORKAREA_PERFORMANCE || request_.has_real_input() ||
      request_.has_real_output()) {
    refuse(CUFFT_INVALID_PLAN, "the only policy is CUFFT_WORKAREA_MINIMAL, and only for complex transforms");
  }
  if (policy != CUFFT_WORKAREA_MINIMAL) return;
  const size_t pair_bytes = request_.pair_bytes();
  if (pair_bytes < sizeof(cufftComplex) || std::ranges::max(request_.lengths) * pair_bytes > kLongestLineBytes)
    throw Unserved("CUFFT_WORKAREA_MINIMAL is for short transforms in 32 or 64 bits", CUFFT_INVALID_SIZE);
  if (bytes > 0) throw Unserved("the plan must do without a work area");
}

void CufftPlan::set_property(cufftProperty property, Size value) {
  if (made_) refuse(CUFFT_NOT_SUPPORTED, "a plan's properties cannot change once it is made");
  check_property(property);
  is_patient_ = value != 0;
}

Size CufftPlan::property(cufftProperty property) const {
  check_property(property);
  return is_patient_ ? 1 : 0;
}

void CufftPlan::check_execution(const Execution& execution) const {
  const bool is_direction_right = execution.direction == CUFFT_FORWARD
                                      ? !request_.has_real_output()
                                      : execution.direction == CUFFT_INVERSE && !request_.has_real_input();
  if (!is_direction_right)
    refuse(CUFFT_INVALID_VALUE, "the plan does not run in the direction {}", execution.direction);
  if (execution.input == nullptr || execution.output == nullptr)
    refuse(CUFFT_INVALID_VALUE, "the input or the output is null");
  if (request_.has_real_input()) check_real_alignment(execution.input, request_.pair_bytes());
  if (request_.has_real_output()) check_real_alignment(execution.output, request_.pair_bytes());
  // A program may give no work area because it knows that cuFFT needs none for this plan.
  if (work_area_ == nullptr && work_bytes() > 0) throw Unserved(kNoWorkArea, CUFFT_NO_WORKSPACE);
}

void CufftPlan::execute(const Execution& execution) try {
  const Made& plan = made();
  check_execution(execution);
  const Way way = way_of(execution);
  const auto* input = static_cast<const std::byte*>(execution.input);
  auto* const output = static_cast<std::byte*>(execution.output);
  if (Transform* const in_place = way.is_in_place ? plan.ways.find(way) : nullptr)
    return in_place->execute(input, output, work_area_, stream_);

  // Where the output would overwrite input that is still to be read, a copy of the input is transformed.
  Transform& transform = *plan.ways.find({way.is_inverse});
  const Layout& read = transform.input();
  Memory copy;
  if (overlap(input, read, output, transform.output())) {
    copy = plan.site.borrow_copy(input + read.first_byte, read.bytes, stream_);
    input = copy.get() - read.first_byte;
  }
  transform.execute(input, output, work_area_, stream_);
} catch (...) {
  rethrow_as_failure(CUFFT_EXEC_FAILED);
}

// A twin of a plan that is made never allocates: it takes this one's work area, or borrows for each execution.
cufftResult CufftPlan::repeat_on_twin() {
  cufftResult status = CUFFT_SUCCESS;
  const auto repeat = [&](auto function, auto... arguments) {
    if (status == CUFFT_SUCCESS) status = call_twin(function, arguments...);
  };
  repeat(&RealCufft::cufftSetAutoAllocation, allocates_ && !made_ ? 1 : 0);
  if (is_patient_) repeat(&RealCufft::cufftSetPlanPropertyInt64, NVFFT_PLAN_PROPERTY_INT64_PATIENT_JIT, Size{1});
  if (made_) {
    auto& [rank, lengths, input, output, types, batch] = request_;
    size_t bytes = 0;
    const auto inside = made_->site.enter();
    repeat(&RealCufft::cufftXtMakePlanMany, rank, lengths.data(), extents_or_null(input), input.stride, input.distance,
           types.input, extents_or_null(output), output.stride, output.distance, types.output, batch, &bytes,
           types.execution);
  }
  if (stream_ != nullptr) repeat(&RealCufft::cufftSetStream, stream_);
  if (work_area_ != nullptr) repeat(&RealCufft::cufftSetWorkArea, work_area_);
  return status;
}

cufftResult CufftPlan::call_new_twin(const Unserved& cause, const RealCall& call) {
  const RealCufft& real = real_cufft_for(cause);
  cufftHandle created = 0;
  cufftResult status = real.call(&RealCufft::cufftCreate, &created);
  if (status != CUFFT_SUCCESS) return status;
  twin_ = {new cufftHandle(created), [&real](const cufftHandle* twin) {
             real.call(&RealCufft::cufftDestroy, *twin);
             delete twin;
           }};
  status = guarded([&] {
    twin_cause_ = cause.what();
    const cufftResult repeated = repeat_on_twin();
    return repeated == CUFFT_SUCCESS ? call() : repeated;
  });
  if (status != CUFFT_SUCCESS) twin_.reset();
  engine::log(engine::LogLevel::info, "cuFFT was asked, because {}: cufftResult {}", cause.what(),
              static_cast<int>(status));
  return status;
}

cufftResult CufftPlan::hand_over(const Unserved& cause, const RealCall& call) {
  const cufftResult status = call_new_twin(cause, call);
  if (twin_ && made_ && twin_work_bytes() == 0) made_->own_area.reset();
  return status;
}

cufftResult CufftPlan::ask_twin(const Unserved& cause, const RealCall& call) {
  const cufftResult status = call_new_twin(cause, call);
  twin_.reset();
  return status;
}

size_t CufftPlan::twin_work_bytes() const {
  size_t bytes = 0;
  const cufftResult status = call_twin(&RealCufft::cufftGetSize, &bytes);
  if (status != CUFFT_SUCCESS) refuse(status, "NVIDIA's cuFFT does not tell the size of its work area");
  return bytes;
}

cufftResult CufftPlan::forward_execution(const Execution& execution, const RealCall& call) {
  Memory borrowed;
  // The caller's work area has the size that Wingbeat reported.
  const size_t bytes = made_ && twin_cause_ != kNoWorkArea ? twin_work_bytes() : 0;
  if (made_ && bytes > made_->work_bytes) {
    borrowed = made_->site.borrow(bytes, stream_);
    const cufftResult status = call_twin(&RealCufft::cufftSetWorkArea, borrowed.get());
    if (status != CUFFT_SUCCESS) return status;
  }
  const cufftResult status = call();
  if (status != CUFFT_SUCCESS) return status;
  const Way way = way_of(execution);
  std::optional<Tally>& tally = twin_tallies_[way.index()];
  if (!tally) tally.emplace(request_.lengths.empty() ? "unknown" : request_.problem_text(way), "cuFFT: " + twin_cause_);
  tally->add();
  return status;
}

}  // namespace wingbeat::cufft
