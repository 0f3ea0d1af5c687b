// cuFFT's functions that set up and execute a plan, and those that only NVIDIA's library serves.
#include "engine/api/cufft/handles.hpp"

using namespace wingbeat::cufft;

namespace {

constexpr const char* kCallbacks = "the plan has callbacks";
constexpr const char* kSeveralGpus = "the plan uses the calls for several GPUs";

auto unserved(const char* cause) {
  return [cause](const CufftPlan& /*plan*/) { throw Unserved(cause); };
}

template <class Forward>
auto real_execution(const Execution& execution, const Forward& forward) {
  return [&](CufftPlan& plan) { return plan.forward_execution(execution, [&] { return forward(plan); }); };
}

template <class Forward>
cufftResult execute(cufftHandle handle, const Execution& execution, const Forward& forward) {
  return route(
      handle, [&](CufftPlan& plan) { plan.execute(execution); }, real_execution(execution, forward));
}

template <class Forward>
cufftResult execute_on_descriptors(cufftHandle handle, const Execution& execution, const Forward& forward) {
  return route(handle, unserved(kSeveralGpus), real_execution(execution, forward));
}

}  // namespace

cufftResult cufftGetVersion(int* version) {
  return guarded([&] {
    if (version != nullptr) *version = wingbeat::cufft::version();
    return CUFFT_SUCCESS;
  });
}

cufftResult cufftGetProperty(libraryPropertyType type, int* value) {
  return guarded([&] {
    int& result = required(value, "value");
    if (type != MAJOR_VERSION && type != MINOR_VERSION && type != PATCH_LEVEL)
      refuse(CUFFT_INVALID_TYPE, "{} is not a libraryPropertyType", static_cast<int>(type));
    result = type == MAJOR_VERSION ? version() / 1000 : type == MINOR_VERSION ? version() / 100 % 10 : version() % 100;
    return CUFFT_SUCCESS;
  });
}

// NVIDIA's version does nothing either.
cufftResult cufftDebug() { return CUFFT_SUCCESS; }

cufftResult cufftGetSize(cufftHandle handle, size_t* workSize) {
  return guarded([&] {
    size_t& bytes = required(workSize, "workSize");
    return route(
        handle, [&](const CufftPlan& plan) { bytes = plan.work_bytes(); }, real(&RealCufft::cufftGetSize, workSize));
  });
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  const auto serve = [&](CufftPlan& own) { own.set_stream(stream); };
  return route(plan, serve, [&](CufftPlan& own) {
    const cufftResult status = own.call_twin(&RealCufft::cufftSetStream, stream);
    if (status == CUFFT_SUCCESS) serve(own);  // Memory is borrowed for the twin in this stream's order.
    return status;
  });
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int autoAllocate) {
  const auto serve = [&](CufftPlan& own) { own.set_auto_allocation(autoAllocate != 0); };
  return route(plan, serve, real(&RealCufft::cufftSetAutoAllocation, autoAllocate));
}

cufftResult cufftSetWorkArea(cufftHandle plan, void* workArea) {
  const auto serve = [&](CufftPlan& own) { own.set_work_area(workArea); };
  return route(plan, serve, real(&RealCufft::cufftSetWorkArea, workArea));
}

// It takes an area for each of the plan's GPUs.
cufftResult cufftXtSetWorkArea(cufftHandle plan, void** workArea) {
  const auto serve = [&](CufftPlan& own) {
    if (!own.is_made()) throw Unserved(kSeveralGpus);
    own.set_work_area(required(workArea, "workArea"));
  };
  return route(plan, serve, real(&RealCufft::cufftXtSetWorkArea, workArea));
}

cufftResult cufftXtSetWorkAreaPolicy(cufftHandle plan, cufftXtWorkAreaPolicy policy, size_t* workSize) {
  const auto serve = [&](const CufftPlan& own) { own.limit_work_area(policy); };
  return route(plan, serve, real(&RealCufft::cufftXtSetWorkAreaPolicy, policy, workSize));
}

cufftResult cufftSetPlanPropertyInt64(cufftHandle plan, cufftProperty property, const Size inputValueInt) {
  const auto serve = [&](CufftPlan& own) { own.set_property(property, inputValueInt); };
  return route(plan, serve, real(&RealCufft::cufftSetPlanPropertyInt64, property, inputValueInt));
}

cufftResult cufftGetPlanPropertyInt64(cufftHandle plan, cufftProperty property, Size* returnPtrValue) {
  const auto serve = [&](const CufftPlan& own) {
    Size& value = required(returnPtrValue, "returnPtrValue");
    value = own.property(property);
  };
  return route(plan, serve, real(&RealCufft::cufftGetPlanPropertyInt64, property, returnPtrValue),
               &CufftPlan::ask_twin);
}

cufftResult cufftResetPlanProperty(cufftHandle plan, cufftProperty property) {
  const auto serve = [&](CufftPlan& own) { own.set_property(property, 0); };
  return route(plan, serve, real(&RealCufft::cufftResetPlanProperty, property));
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* idata, cufftComplex* odata, int direction) {
  return execute(plan, {idata, odata, direction}, real(&RealCufft::cufftExecC2C, idata, odata, direction));
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal* idata, cufftComplex* odata) {
  return execute(plan, {idata, odata, CUFFT_FORWARD}, real(&RealCufft::cufftExecR2C, idata, odata));
}

cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* idata, cufftReal* odata) {
  return execute(plan, {idata, odata, CUFFT_INVERSE}, real(&RealCufft::cufftExecC2R, idata, odata));
}

cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* idata, cufftDoubleComplex* odata, int direction) {
  return execute(plan, {idata, odata, direction}, real(&RealCufft::cufftExecZ2Z, idata, odata, direction));
}

cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal* idata, cufftDoubleComplex* odata) {
  return execute(plan, {idata, odata, CUFFT_FORWARD}, real(&RealCufft::cufftExecD2Z, idata, odata));
}

cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* idata, cufftDoubleReal* odata) {
  return execute(plan, {idata, odata, CUFFT_INVERSE}, real(&RealCufft::cufftExecZ2D, idata, odata));
}

cufftResult cufftXtExec(cufftHandle plan, void* input, void* output, int direction) {
  return execute(plan, {input, output, direction}, real(&RealCufft::cufftXtExec, input, output, direction));
}

// ---- What only NVIDIA's library serves ----

cufftResult cufftXtSetCallback(cufftHandle plan, void** callback_routine, cufftXtCallbackType cbType,
                               void** caller_info) {
  return route(plan, unserved(kCallbacks), real(&RealCufft::cufftXtSetCallback, callback_routine, cbType, caller_info));
}

cufftResult cufftXtClearCallback(cufftHandle plan, cufftXtCallbackType cbType) {
  return route(plan, unserved(kCallbacks), real(&RealCufft::cufftXtClearCallback, cbType));
}

cufftResult cufftXtSetCallbackSharedSize(cufftHandle plan, cufftXtCallbackType cbType, size_t sharedSize) {
  return route(plan, unserved(kCallbacks), real(&RealCufft::cufftXtSetCallbackSharedSize, cbType, sharedSize));
}

cufftResult cufftXtSetJITCallback(cufftHandle plan, Word a, Word b, Word c, Word d, Word e) {
  return route(plan, unserved(kCallbacks), real(&RealCufft::cufftXtSetJITCallback, a, b, c, d, e));
}

cufftResult __cufftXtSetJITCallback_12_7(cufftHandle plan, Word a, Word b, Word c, Word d, Word e) {
  return route(plan, unserved(kCallbacks), real(&RealCufft::__cufftXtSetJITCallback_12_7, a, b, c, d, e));
}

cufftResult cufftXtMakePlanGuru64(cufftHandle plan, Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h,
                                  Word i) {
  return route(plan, unserved("the plan is of cuFFTW's undocumented kind"),
               real(&RealCufft::cufftXtMakePlanGuru64, a, b, c, d, e, f, g, h, i));
}

cufftResult cufftXtSetGPUs(cufftHandle handle, int nGPUs, int* whichGPUs) {
  return route(handle, unserved(kSeveralGpus), real(&RealCufft::cufftXtSetGPUs, nGPUs, whichGPUs));
}

cufftResult cufftXtQueryPlan(cufftHandle plan, void* queryStruct, cufftXtQueryType queryType) {
  return route(plan, unserved(kSeveralGpus), real(&RealCufft::cufftXtQueryPlan, queryStruct, queryType));
}

cufftResult cufftXtMalloc(cufftHandle plan, cudaLibXtDesc** descriptor, cufftXtSubFormat format) {
  return route(plan, unserved(kSeveralGpus), real(&RealCufft::cufftXtMalloc, descriptor, format));
}

cufftResult cufftXtMemcpy(cufftHandle plan, void* dstPointer, void* srcPointer, cufftXtCopyType type) {
  return route(plan, unserved(kSeveralGpus), real(&RealCufft::cufftXtMemcpy, dstPointer, srcPointer, type));
}

cufftResult cufftXtFree(cudaLibXtDesc* descriptor) {
  if (descriptor == nullptr) return CUFFT_SUCCESS;
  return guarded([&] { return real_cufft_for(Unserved(kSeveralGpus)).call(&RealCufft::cufftXtFree, descriptor); });
}

cufftResult cufftXtExecDescriptor(cufftHandle plan, cudaLibXtDesc* input, cudaLibXtDesc* output, int direction) {
  return execute_on_descriptors(plan, {input, output, direction},
                                real(&RealCufft::cufftXtExecDescriptor, input, output, direction));
}

cufftResult cufftXtExecDescriptorC2C(cufftHandle plan, cudaLibXtDesc* input, cudaLibXtDesc* output, int direction) {
  return execute_on_descriptors(plan, {input, output, direction},
                                real(&RealCufft::cufftXtExecDescriptorC2C, input, output, direction));
}

cufftResult cufftXtExecDescriptorZ2Z(cufftHandle plan, cudaLibXtDesc* input, cudaLibXtDesc* output, int direction) {
  return execute_on_descriptors(plan, {input, output, direction},
                                real(&RealCufft::cufftXtExecDescriptorZ2Z, input, output, direction));
}

cufftResult cufftXtExecDescriptorR2C(cufftHandle plan, cudaLibXtDesc* input, cudaLibXtDesc* output) {
  return execute_on_descriptors(plan, {input, output, CUFFT_FORWARD},
                                real(&RealCufft::cufftXtExecDescriptorR2C, input, output));
}

cufftResult cufftXtExecDescriptorC2R(cufftHandle plan, cudaLibXtDesc* input, cudaLibXtDesc* output) {
  return execute_on_descriptors(plan, {input, output, CUFFT_INVERSE},
                                real(&RealCufft::cufftXtExecDescriptorC2R, input, output));
}

cufftResult cufftXtExecDescriptorD2Z(cufftHandle plan, cudaLibXtDesc* input, cudaLibXtDesc* output) {
  return execute_on_descriptors(plan, {input, output, CUFFT_FORWARD},
                                real(&RealCufft::cufftXtExecDescriptorD2Z, input, output));
}

cufftResult cufftXtExecDescriptorZ2D(cufftHandle plan, cudaLibXtDesc* input, cudaLibXtDesc* output) {
  return execute_on_descriptors(plan, {input, output, CUFFT_INVERSE},
                                real(&RealCufft::cufftXtExecDescriptorZ2D, input, output));
}
