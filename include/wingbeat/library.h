/* Statuses, the version and the log. Include it through wingbeat.h, which states the conventions. */
#ifndef WINGBEAT_LIBRARY_H
#define WINGBEAT_LIBRARY_H

/* NOLINTBEGIN: this header is C. */
#include <stddef.h>
#include <stdint.h>

#define WINGBEAT_VERSION_MAJOR 1
#define WINGBEAT_VERSION_MINOR 1
#define WINGBEAT_VERSION_PATCH 0
#define WINGBEAT_VERSION (WINGBEAT_VERSION_MAJOR * 10000 + WINGBEAT_VERSION_MINOR * 100 + WINGBEAT_VERSION_PATCH)

#define WINGBEAT_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status and version ---- */

typedef int32_t wingbeat_status;
enum {
  WINGBEAT_SUCCESS = 0,
  WINGBEAT_BAD_REQUEST = 1,       /* The problem, the mapping or an argument is wrong. Nothing was enqueued. */
  WINGBEAT_UNAVAILABLE = 2,       /* A driver, GPU, compiler or cache is missing, too old or unusable. */
  WINGBEAT_OUT_OF_MEMORY = 3,     /* On the host or the device. */
  WINGBEAT_COMPILATION_ERROR = 4, /* A compiler rejected a kernel. */
  WINGBEAT_DEVICE_ERROR = 5,      /* The driver reported an error, or the emulator caught a kernel misbehaving. */
  WINGBEAT_INTERNAL_ERROR = 6
};

/* Such as "bad request". Never NULL. */
WINGBEAT_API const char* wingbeat_status_name(wingbeat_status status);

/* The cause and the cure of this thread's latest failure, or "". It lasts until the thread's next failure. */
WINGBEAT_API const char* wingbeat_last_error(void);

/* For a library that is built on this one, so that its own failures are explained in the same place. */
WINGBEAT_API void wingbeat_set_last_error(const char* message);

/* The loaded library's version, counted like WINGBEAT_VERSION, and as text such as "1.1.0". */
WINGBEAT_API int32_t wingbeat_version(void);
WINGBEAT_API const char* wingbeat_version_text(void);

/* ---- Logging ---- */

typedef int32_t wingbeat_log_level;
enum { WINGBEAT_LOG_DEBUG = 10, WINGBEAT_LOG_INFO = 20, WINGBEAT_LOG_WARNING = 30, WINGBEAT_LOG_ERROR = 40 };

typedef void (*wingbeat_log_callback)(void* context, wingbeat_log_level level, const char* message);

/* The callback serves the whole process, and may be called from several threads at once. NULL goes back to the
 * WINGBEAT_LOG variable. A call of the old callback that is under way on another thread may still finish. */
WINGBEAT_API wingbeat_status wingbeat_set_log_callback(wingbeat_log_callback callback, void* context);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
