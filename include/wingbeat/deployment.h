/* Warming, tuning, the cache and diagnosis. Include it through wingbeat.h, which states the conventions. */
#ifndef WINGBEAT_DEPLOYMENT_H
#define WINGBEAT_DEPLOYMENT_H

/* NOLINTBEGIN: this header is C. */
#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Reports: rows of attributes, from the functions that follow ---- */

typedef struct wingbeat_report wingbeat_report;

typedef int32_t wingbeat_report_attribute;
enum {
  WINGBEAT_REPORT_PROBLEM = 400,           /* text */
  WINGBEAT_REPORT_MAPPING = 401,           /* text */
  WINGBEAT_REPORT_STATE = 402,             /* text: "ok", or a word for what is wrong */
  WINGBEAT_REPORT_MESSAGE = 403,           /* text: more about the state, for people to read; may be "" */
  WINGBEAT_REPORT_LINE = 404,              /* integer: from 1 */
  WINGBEAT_REPORT_NAME = 405,              /* text: a file in the cache's directory */
  WINGBEAT_REPORT_BYTES = 406,             /* integer */
  WINGBEAT_REPORT_LAST_USE = 407,          /* integer: seconds since 1970, to within a minute */
  WINGBEAT_REPORT_PRODUCER = 408,          /* text: such as "NVRTC 13.0" */
  WINGBEAT_REPORT_DIRECTORY = 409,         /* text */
  WINGBEAT_REPORT_MODE = 410,              /* text: as in WINGBEAT_CACHE */
  WINGBEAT_REPORT_LIMIT = 411,             /* integer: bytes; INT64_MAX for none */
  WINGBEAT_REPORT_SECONDS = 412,           /* real: one execution, as measured */
  WINGBEAT_REPORT_DEVICE = 413,            /* text: the device's name */
  WINGBEAT_REPORT_PREDICTED_SECONDS = 414, /* real */
  WINGBEAT_REPORT_DEFAULT_SECONDS = 415,   /* real: one execution with the default mapping, as measured */
  WINGBEAT_REPORT_CHOSEN = 416,            /* integer: 0 or 1 */
  WINGBEAT_REPORT_TOPIC = 417,             /* text: such as "driver" */
  WINGBEAT_REPORT_ADVICE = 418             /* text: what to do, for people to read; may be "" */
};

WINGBEAT_API wingbeat_status wingbeat_report_get_count(const wingbeat_report* report, size_t* rows);
WINGBEAT_API wingbeat_status wingbeat_report_get_text(const wingbeat_report* report, size_t row,
                                                      wingbeat_report_attribute attribute, const char** text);
WINGBEAT_API wingbeat_status wingbeat_report_get_integer(const wingbeat_report* report, size_t row,
                                                         wingbeat_report_attribute attribute, int64_t* value);
WINGBEAT_API wingbeat_status wingbeat_report_get_real(const wingbeat_report* report, size_t row,
                                                      wingbeat_report_attribute attribute, double* value);
WINGBEAT_API void wingbeat_report_destroy(wingbeat_report* report);

/* ---- Manifests and warming ---- */

/* A manifest is a text file of lines "PROBLEM [@ MAPPING] [# comment]". There is a row for each line with a problem:
 * LINE, PROBLEM (unchecked, with its file names made absolute) and MAPPING ("" if none). */
WINGBEAT_API wingbeat_status wingbeat_manifest_read(const char* path, wingbeat_report** report);

/* Compiles into the cache all that planning the manifest's problems can need, tuned mappings included, for the options'
 * architectures (which needs no GPU) or else their device. Bad lines fail the call once the good ones are compiled, and
 * the message names each by its number. It also fails if the result cannot be kept, or is over the cache's limit. */
WINGBEAT_API wingbeat_status wingbeat_warm_manifest(const char* path, const wingbeat_options* options);

/* The same for one problem, with the options' mapping if they have one. */
WINGBEAT_API wingbeat_status wingbeat_warm(const wingbeat_problem* problem, const wingbeat_options* options);

/* ---- Tuning ---- */

/* Measures mappings on the options' device within their time budget, on scratch data of its own, and stores the best
 * for later plans. The options' mapping, if any, is among them. There is a row for each, the default first: MAPPING,
 * CHOSEN, SECONDS, PREDICTED_SECONDS, MESSAGE and STATE. That is "ok", "failed" (it could not be run) or "wrong" (its
 * output differs from the others', which is a bug in Wingbeat or a fault of the GPU). */
WINGBEAT_API wingbeat_status wingbeat_tune(const wingbeat_problem* problem, const wingbeat_options* options,
                                           wingbeat_report** report);

/* The time of one execution on the plan's device, on scratch data of its own. It allocates, and waits for the result.
 */
WINGBEAT_API wingbeat_status wingbeat_plan_measure(const wingbeat_plan* plan, double* seconds);

/* A row for each stored result: PROBLEM, DEVICE, MAPPING, SECONDS and DEFAULT_SECONDS. */
WINGBEAT_API wingbeat_status wingbeat_tuning_list(wingbeat_report** report);

/* Merges every stored result into a file, and tells how many it then has. One that it cannot read whole is refused. */
WINGBEAT_API wingbeat_status wingbeat_tuning_export(const char* path, size_t* count);

/* Merges such a file in, and tells how many results were new or later. A bad entry is logged and skipped. */
WINGBEAT_API wingbeat_status wingbeat_tuning_import(const char* path, size_t* count);

/* ---- The cache that the environment names ---- */

/* One row: DIRECTORY, MODE and LIMIT. */
WINGBEAT_API wingbeat_status wingbeat_cache_settings(wingbeat_report** report);

/* A row for each entry, the least recently used first: NAME, BYTES and LAST_USE. */
WINGBEAT_API wingbeat_status wingbeat_cache_list(wingbeat_report** report);

/* The same, but reads each entry and adds PRODUCER, MESSAGE and STATE: "ok", "damaged", "other-format" or "unreadable".
 * It changes nothing. */
WINGBEAT_API wingbeat_status wingbeat_cache_verify(wingbeat_report** report);

/* Removes the entries that are damaged or in another format, and then the least recently used until the rest fit
 * `limit`: a size such as "2G", or NULL for the cache's own. The rows are what was removed, as in the list. */
WINGBEAT_API wingbeat_status wingbeat_cache_prune(const char* limit, wingbeat_report** report);

/* Removes every entry, and reports likewise. Tuning results and other files stay. */
WINGBEAT_API wingbeat_status wingbeat_cache_clear(wingbeat_report** report);

/* Counters are of kernels, in this process since it began. */
typedef int32_t wingbeat_counter;
enum {
  WINGBEAT_COUNTER_HITS = 500,            /* integer: taken from the cache */
  WINGBEAT_COUNTER_MISSES = 501,          /* integer: absent, damaged, stale or rejected by the driver */
  WINGBEAT_COUNTER_COMPILES = 502,        /* integer: fewer than the misses if threads shared one, or when frozen */
  WINGBEAT_COUNTER_COMPILE_SECONDS = 503, /* real: summed over threads */
  WINGBEAT_COUNTER_FAULTS = 504           /* integer: the cache's warnings, such as a failed write */
};

WINGBEAT_API wingbeat_status wingbeat_counter_get_integer(wingbeat_counter counter, int64_t* value);
WINGBEAT_API wingbeat_status wingbeat_counter_get_real(wingbeat_counter counter, double* value);

/* ---- Diagnosis ---- */

/* Looks at this machine. There is a row for each finding: TOPIC (such as "driver", "NVRTC", "GPU", "cache", "emulator"
 * or "tuning"), STATE ("ok" or "unusable"), MESSAGE (what was found) and ADVICE. What is missing is no failure. */
WINGBEAT_API wingbeat_status wingbeat_diagnose(wingbeat_report** report);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
