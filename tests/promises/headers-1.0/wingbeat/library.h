#ifndef WINGBEAT_LIBRARY_H
#define WINGBEAT_LIBRARY_H
#include <stddef.h>
#include <stdint.h>
#define WINGBEAT_VERSION_MAJOR 1
#define WINGBEAT_VERSION_MINOR 0
#define WINGBEAT_VERSION_PATCH 0
#define WINGBEAT_VERSION (WINGBEAT_VERSION_MAJOR * 10000 + WINGBEAT_VERSION_MINOR * 100 + WINGBEAT_VERSION_PATCH)
#define WINGBEAT_API __attribute__((visibility("default")))
#ifdef __cplusplus
extern "C" {
#endif
typedef int32_t wingbeat_status;
enum {
  WINGBEAT_SUCCESS = 0,
  WINGBEAT_BAD_REQUEST = 1,
  WINGBEAT_UNAVAILABLE = 2,
  WINGBEAT_OUT_OF_MEMORY = 3,
  WINGBEAT_COMPILATION_ERROR = 4,
  WINGBEAT_DEVICE_ERROR = 5,
  WINGBEAT_INTERNAL_ERROR = 6
};
WINGBEAT_API const char* wingbeat_status_name(wingbeat_status status);
WINGBEAT_API const char* wingbeat_last_error(void);
WINGBEAT_API void wingbeat_set_last_error(const char* message);
WINGBEAT_API int32_t wingbeat_version(void);
WINGBEAT_API const char* wingbeat_version_text(void);
typedef int32_t wingbeat_log_level;
enum { WINGBEAT_LOG_DEBUG = 10, WINGBEAT_LOG_INFO = 20, WINGBEAT_LOG_WARNING = 30, WINGBEAT_LOG_ERROR = 40 };
typedef void (*wingbeat_log_callback)(void* context, wingbeat_log_level level, const char* message);
WINGBEAT_API wingbeat_status wingbeat_set_log_callback(wingbeat_log_callback callback, void* context);
#ifdef __cplusplus
}
#endif
#endif
