#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <unistd.h>

#include <array>
#include <cstdlib>

#include "tests/distributed/fake_exchanges.hpp"

namespace {

constexpr int kInvalidUsage = 5;
constexpr int kInProgress = 7;

FakeExchanges exchanges;
std::atomic<int> polls_left = 0;

int begin_operation() {
  if (exchanges.is_blocking) return 0;
  polls_left = 3;
  return kInProgress;
}

}  // namespace

FakeExchanges& fake_exchanges() { return exchanges; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned) {
  *address = std::calloc(bytes, 1);
  return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void* address) {
  std::free(address);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr, CUdeviceptr, size_t, CUstream) { return CUDA_SUCCESS; }
CUresult cuCtxGetStreamPriorityRange(int*, int*) { return CUDA_SUCCESS; }
CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int) { return cuStreamCreate(stream, flags); }
CUresult cuEventQuery(CUevent) { return exchanges.gpu; }

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned) {
  ++exchanges.turns_recorded;
  return cuEventRecord(event, stream);
}

CUresult cuEventSynchronize(CUevent) {
  ++exchanges.waits_for_turns;
  return exchanges.gpu;
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data, unsigned) {
  callback(stream, exchanges.gpu, data);
  return CUDA_SUCCESS;
}

#pragma GCC visibility push(default)
extern "C" {

using NcclId = std::array<char, 128>;

const char* ncclGetErrorString(int) { return "a made-up error"; }
int ncclGetUniqueId(NcclId*) { return 0; }

int ncclCommInitRank(void** team, int, NcclId, int) {
  while (exchanges.does_join_hang) pause();
  if (exchanges.join_result != 0) return exchanges.join_result;
  *team = &exchanges;
  ++exchanges.live_teams;
  return begin_operation();
}

int ncclCommAbort(void*) {
  --exchanges.live_teams;
  return 0;
}

int ncclCommDestroy(void* team) { return polls_left > 0 ? kInvalidUsage : ncclCommAbort(team); }

int ncclCommGetAsyncError(void*, int* state) {
  *state = polls_left > 0 && polls_left-- > 0 ? kInProgress : exchanges.network.load();
  return 0;
}

int ncclGroupStart() { return 0; }
int ncclGroupEnd() { return begin_operation(); }
int ncclRecv(void*, size_t, int, int, void*, CUstream) { return polls_left > 0 ? kInvalidUsage : 0; }

int ncclSend(void*, size_t, int, int, void*, CUstream) {
  ++exchanges.sends;
  return polls_left > 0 ? kInvalidUsage : exchanges.send_result;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
