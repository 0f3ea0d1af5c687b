// Preloaded into the wingbeat command. It names on stderr each call on a path in WINGBEAT_CACHE_DIR, as "<rename>", and
// fails those of the kind in WINGBEAT_TEST_CALL with WINGBEAT_TEST_ERRNO. It includes no header that declares them.
#include <dlfcn.h>

#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <cstring>

extern "C" {
int dprintf(int, const char*, ...);
int snprintf(char*, size_t, const char*, ...);
long readlink(const char*, char*, size_t);
}

namespace {

bool fails(const char* call, const char* path) {
  const char* const cache = std::getenv("WINGBEAT_CACHE_DIR");
  if (cache == nullptr || std::strncmp(path, cache, std::strlen(cache)) != 0) return false;
  dprintf(2, "<%s>\n", call);
  const char* const chosen = std::getenv("WINGBEAT_TEST_CALL");
  if (chosen == nullptr || std::strcmp(chosen, call) != 0) return false;
  errno = std::atoi(std::getenv("WINGBEAT_TEST_ERRNO"));
  return true;
}

bool fails(const char* call, int file) {
  char link[32];
  char path[4096] = {};
  snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
  return readlink(link, path, sizeof(path) - 1) > 0 && fails(call, path);
}

template <class Result = int, class... Arguments>
Result real(const char* call, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, call))(arguments...);
}

template <class Result = int, class Target, class... Rest>
Result relay(const char* call, Target target, Rest... rest) {
  return fails(call, target) ? -1 : real<Result>(call, target, rest...);
}

}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {
int open(const char* path, int flags, unsigned mode) {
  constexpr int kWritingFlags = 3;
  return fails((flags & kWritingFlags) != 0 ? "create" : "open", path) ? -1 : real("open", path, flags, mode);
}
int __open_2(const char* path, int flags) { return open(path, flags, 0); }
void* opendir(const char* path) { return fails("opendir", path) ? nullptr : real<void*>("opendir", path); }
long read(int file, void* to, size_t size) { return relay<long>("read", file, to, size); }
long write(int file, const void* from, size_t size) { return relay<long>("write", file, from, size); }
int close(int file) { return relay("close", file); }
int flock(int file, int operation) { return relay("flock", file, operation); }
int futimens(int file, const void* times) { return relay("futimens", file, times); }
int mkdir(const char* path, unsigned mode) { return relay("mkdir", path, mode); }
int rename(const char* from, const char* to) { return relay("rename", from, to); }
int unlink(const char* path) { return relay("unlink", path); }
int make_temporary(char* path, int flags) __asm__("mkostemp");
int make_temporary(char* path, int flags) { return relay("mkostemp", path, flags); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
