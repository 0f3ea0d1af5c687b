/* Options, plans and execution. Include it through wingbeat.h, which states the conventions. */
#ifndef WINGBEAT_PLAN_H
#define WINGBEAT_PLAN_H

/* NOLINTBEGIN: this header is C. */
#include "problem.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Options: how to plan, as opposed to what to compute ---- */

typedef struct wingbeat_options wingbeat_options;

/* Setters copy their text, and NULL restores the default. Values are checked when a plan is made. */
WINGBEAT_API wingbeat_status wingbeat_options_create(wingbeat_options** options);
WINGBEAT_API wingbeat_status wingbeat_options_copy(const wingbeat_options* original, wingbeat_options** options);
WINGBEAT_API void wingbeat_options_destroy(wingbeat_options* options);

/* "cuda" (the current context, else the first GPU's primary one), "cuda:N" or "emulator". The default is the variable
 * WINGBEAT_DEVICE, and without it "cuda". */
WINGBEAT_API wingbeat_status wingbeat_options_set_device(wingbeat_options* options, const char* device);

/* A mapping as WINGBEAT_PLAN_MAPPING or wingbeat_plan_get_candidates() gave it. By default the library chooses. */
WINGBEAT_API wingbeat_status wingbeat_options_set_mapping(wingbeat_options* options, const char* mapping);

/* Such as "sm_90". It takes the place of the device in a preview, and in warming, which also takes "sm_80,sm_90". */
WINGBEAT_API wingbeat_status wingbeat_options_set_architecture(wingbeat_options* options, const char* architecture);

/* How a plan gets its mapping.
 * - "estimate" (the default): the user's tuning, else the shipped calibration, else the cost model. Nothing is run.
 * - "measure": tunes first, unless a result with such a time budget is stored or the cache is frozen.
 * - "explicit": the mapping that was set. Setting one implies this policy. */
WINGBEAT_API wingbeat_status wingbeat_options_set_policy(wingbeat_options* options, const char* policy);

/* When a plan can first run. The default is the variable WINGBEAT_START, or else "compiled".
 * - "compiled": once its exact kernels are compiled.
 * - "now": at once, on slower starter kernels that give the same bits. Its second execution has the exact kernels
 *   compiled and loaded in the background. Capturing it in a graph waits for them. */
WINGBEAT_API wingbeat_status wingbeat_options_set_start(wingbeat_options* options, const char* start);

/* Returns once every live plan has its exact kernels. */
WINGBEAT_API wingbeat_status wingbeat_finish_compiling(void);

/* The time that measuring may take for one problem, compiling included. 0 restores the default, which is 10. */
WINGBEAT_API wingbeat_status wingbeat_options_set_time_budget(wingbeat_options* options, double seconds);

/* The kernels that warming or tuning compiles at once. 0, the default, suits the number of cores. */
WINGBEAT_API wingbeat_status wingbeat_options_set_jobs(wingbeat_options* options, int32_t jobs);

/* If not 0, warming lets every user read the cache, from then on. */
WINGBEAT_API wingbeat_status wingbeat_options_set_shared(wingbeat_options* options, int shared);

/* `stage` is such as "planning", "compiling" or "measuring", and counts from 0 to `total`. Calls may come from any
 * thread, but one at a time, and only until the function that was given the options returns. */
typedef void (*wingbeat_progress_callback)(void* context, const char* stage, int64_t done, int64_t total);
WINGBEAT_API wingbeat_status wingbeat_options_set_progress_callback(wingbeat_options* options,
                                                                    wingbeat_progress_callback callback, void* context);

/* ---- Plans ---- */

typedef struct wingbeat_plan wingbeat_plan;

/* Compiles the kernels, or finds them in the cache, and loads them. `options` may be NULL. The plan keeps no reference
 * to the problem or the options. */
WINGBEAT_API wingbeat_status wingbeat_plan_create(const wingbeat_problem* problem, const wingbeat_options* options,
                                                  wingbeat_plan** plan);

/* A plan that answers every query and cannot be executed. It compiles nothing, and needs no GPU if the options name an
 * architecture. */
WINGBEAT_API wingbeat_status wingbeat_plan_preview(const wingbeat_problem* problem, const wingbeat_options* options,
                                                   wingbeat_plan** plan);

/* The plan's mapping and compiled kernels, for other processes that run this version on this architecture. */
WINGBEAT_API wingbeat_status wingbeat_plan_export(const wingbeat_plan* plan, const void** bytes, size_t* size);

/* Makes that plan again for the same problem, on the options' device, without the cache or a compiler. Damage is
 * detected, but the bytes are code: take them only from someone you would let run a program. */
WINGBEAT_API wingbeat_status wingbeat_plan_import(const wingbeat_problem* problem, const wingbeat_options* options,
                                                  const void* bytes, size_t size, wingbeat_plan** plan);

/* Waits for the plan's executions. A graph that captured one still runs. It is safe after the context is gone. */
WINGBEAT_API void wingbeat_plan_destroy(wingbeat_plan* plan);

typedef int32_t wingbeat_plan_attribute;
enum {
  WINGBEAT_PLAN_PROBLEM = 300,           /* text: canonical */
  WINGBEAT_PLAN_DEVICE = 301,            /* text: the device's name; "" in a preview for an architecture */
  WINGBEAT_PLAN_ARCHITECTURE = 302,      /* text: such as "sm_90" */
  WINGBEAT_PLAN_INPUT_BYTES = 303,       /* integer: the input's WINGBEAT_OPERAND_BYTES */
  WINGBEAT_PLAN_OUTPUT_BYTES = 304,      /* integer: the output's */
  WINGBEAT_PLAN_WORKSPACE_BYTES = 305,   /* integer: may be 0 */
  WINGBEAT_PLAN_MAPPING = 306,           /* text: one line, for wingbeat_options_set_mapping() in this version */
  WINGBEAT_PLAN_ORIGIN = 307,            /* text: of the mapping: "model", "calibration", "tuning" or "explicit" */
  WINGBEAT_PLAN_REASON = 308,            /* text: why, for people to read */
  WINGBEAT_PLAN_PREDICTED_SECONDS = 309, /* real: one execution, on a typical GPU of the architecture */
  WINGBEAT_PLAN_DESCRIPTION = 310,       /* text: launches, passes, tables and workspace, for people to read */
  WINGBEAT_PLAN_SOURCE = 311,            /* text: the CUDA source of each kernel, one after another */
  WINGBEAT_PLAN_TABLE_SECONDS = 312,     /* real: what computing and uploading its tables took; 0 in a preview */
  WINGBEAT_PLAN_TABLE_BYTES = 313,       /* integer: the device memory that its tables take */
  WINGBEAT_PLAN_IS_COMPILED = 314,       /* integer: 1 once it has its exact kernels */
  /* These are 0 except for convolve. */
  WINGBEAT_PLAN_FILTER_BYTES = 320,          /* integer: all the filters */
  WINGBEAT_PLAN_PREPARED_FILTER_BYTES = 321, /* integer */
  WINGBEAT_PLAN_FILTER_WORKSPACE_BYTES = 322 /* integer: for wingbeat_prepare_filter() */
};

WINGBEAT_API wingbeat_status wingbeat_plan_get_text(const wingbeat_plan* plan, wingbeat_plan_attribute attribute,
                                                    const char** text);
WINGBEAT_API wingbeat_status wingbeat_plan_get_integer(const wingbeat_plan* plan, wingbeat_plan_attribute attribute,
                                                       int64_t* value);
WINGBEAT_API wingbeat_status wingbeat_plan_get_real(const wingbeat_plan* plan, wingbeat_plan_attribute attribute,
                                                    double* value);

/* Legal mappings of the plan's problem on its architecture, the most promising first. */
WINGBEAT_API wingbeat_status wingbeat_plan_get_candidates(const wingbeat_plan* plan, const char* const** mappings,
                                                          size_t* count);

/* ---- Execution ---- */

/* The same type as cudaStream_t and CUstream. NULL is the legacy default stream. A default stream means the current
 * context's. Any other is refused unless it is of the plan's context, or of a green context over it. */
struct CUstream_st;
typedef struct CUstream_st* wingbeat_stream;

/* Enqueues the transform on `stream`. On a GPU it never compiles, allocates, locks or synchronises, so a CUDA graph can
 * capture it. A plan that started "now" may wait for its compile: in a capture, or if much of its work is queued.
 * The pointers are device pointers (host pointers on the emulator), and are equal for an in-place problem.
 * The workspace may hold anything, and may be NULL if the plan needs none. Concurrent calls need one each. */
WINGBEAT_API wingbeat_status wingbeat_execute(const wingbeat_plan* plan, const void* input, void* output,
                                              void* workspace, size_t workspace_bytes, wingbeat_stream stream);

/* Enqueues turning a convolution's filters into WINGBEAT_PREPARED_FILTER, under the same contract. The filters are not
 * needed afterwards. The result serves any number of executions, which go through wingbeat_execute_bound(). In this
 * version it also serves any plan whose problem differs only in its batch, strides or scale. */
WINGBEAT_API wingbeat_status wingbeat_prepare_filter(const wingbeat_plan* plan, const void* filter, void* prepared,
                                                     void* workspace, size_t workspace_bytes, wingbeat_stream stream);

/* One operand of one call. This struct never changes: a new kind of argument is a new wingbeat_operand. */
typedef struct wingbeat_binding {
  wingbeat_operand operand;
  const void* pointer; /* Addresses index zero. The output and the workspace are written through it. */
  size_t bytes;        /* The room from the operand's lowest byte on. It is checked against what the plan touches. */
} wingbeat_binding;

/* wingbeat_execute(), with its operands named, in any order, and their sizes checked. */
WINGBEAT_API wingbeat_status wingbeat_execute_bound(const wingbeat_plan* plan, const wingbeat_binding* bindings,
                                                    size_t count, wingbeat_stream stream);

/* Transforms arrays in host memory, and returns when the result is there. It allocates device buffers and a workspace
 * on every call. Bytes in the output's gaps are rewritten with the values that they had. A convolution takes either
 * WINGBEAT_FILTER or a host copy of WINGBEAT_PREPARED_FILTER. Each WINGBEAT_ARRAY_ARGUMENT is copied to the device, and
 * back if the code changed it. */
WINGBEAT_API wingbeat_status wingbeat_execute_host(const wingbeat_plan* plan, const wingbeat_binding* bindings,
                                                   size_t count);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
