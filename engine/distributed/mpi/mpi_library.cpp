#include "engine/distributed/mpi/communicator.hpp"

#include <dlfcn.h>
#include <mpi.h>

#include <sstream>
#include <string>

#include "engine/common/error.hpp"
#include "engine/device/shared_library.hpp"

namespace wingbeat::engine::distributed {
namespace {

// It takes no handle, so every ABI calls it alike. Profilers wrap the MPI_ name, and leave this one to the MPI itself.
using GetVersion = int (*)(char* text, int* length);
constexpr const char* kGetVersion = "PMPI_Get_library_version";

// Looks among this library's own dependencies. Its calls go to the program's MPI instead, which was loaded first.
GetVersion mpi_built_with() {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&mpi_built_with), &own);
  void* const handle = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  void* const function = dlsym(handle, kGetVersion);
  dlclose(handle);
  return reinterpret_cast<GetVersion>(function);
}

// Such as "MPICH Version: 4.2.0".
std::string name_of(GetVersion mpi) {
  std::string text(size_t{1} << 16, '\0');  // MPI_MAX_LIBRARY_VERSION_STRING differs between them, and is far less.
  int length = 0;
  mpi(text.data(), &length);
  std::istringstream words(text.substr(0, text.find_first_of(std::string_view(",\n\0", 3))));
  std::string name;
  for (std::string word; words >> word;) name += (name.empty() ? "" : " ") + word;
  return name;
}

// Vendors' MPIs keep the ABI of the one that they come from, under other names and in other files.
enum class Abi { open_mpi, mpich, standard };

Abi abi_of(GetVersion mpi) {
  Dl_info place{};
  dladdr(reinterpret_cast<void*>(mpi), &place);
  const SharedLibrary library(place.dli_fname);
  if (!library) return name_of(mpi).starts_with("Open MPI") ? Abi::open_mpi : Abi::mpich;  // It is in the program.
  int major = -1;
  int minor = -1;
  if (const auto get = library.find<int (*)(int*, int*)>("PMPI_Abi_get_version")) get(&major, &minor);
  if (major > 0) return Abi::standard;
  return library.find<void*>("ompi_mpi_comm_world") != nullptr ? Abi::open_mpi : Abi::mpich;
}

std::string describe(GetVersion mpi) {
  return name_of(mpi) + (abi_of(mpi) == Abi::standard ? " with the standard ABI" : "");
}

}  // namespace

bool is_mpi_running() {
  int has_begun = 0;
  int has_ended = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  return has_begun != 0 && has_ended == 0;
}

void check_mpi_is_usable() {
  const GetVersion built = mpi_built_with();
  const GetVersion used = PMPI_Get_library_version;
  if (built != nullptr && built != used && abi_of(built) != abi_of(used)) {
    fail(Fault::unavailable,
         "this program uses {}, and libwingbeat_distributed was built for {}, whose ABI differs: build both with one "
         "MPI",
         describe(used), describe(built));
  }
  // A program that opened its own MPI privately, as Python's modules do, has left this one unstarted.
  if (!is_mpi_running()) {
    reject("MPI is not running: make the plan between MPI_Init and MPI_Finalize of {}", describe(used));
  }
}

// Open MPI and MPICH can be asked, though Open MPI only if it was built with the extension. Others are trusted.
bool may_mpi_read_gpu_memory() {
  const auto ask = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
#ifdef OPEN_MPI
  // Version 4 claims the support that it was built with even when that is switched off, as conda's is by default. The
  // switch is read directly, because MPI_T_init_thread would replace the program's thread level and main thread.
  const auto* const is_on = static_cast<const bool*>(dlsym(RTLD_DEFAULT, "opal_cuda_support"));
  if (ask == nullptr || (is_on != nullptr && !*is_on)) return false;
#endif
  return ask == nullptr || ask() != 0;
}

}  // namespace wingbeat::engine::distributed
