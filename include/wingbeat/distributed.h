/* FFTs across the ranks of an MPI communicator, each with its own GPU. Link libwingbeat_distributed.
 *
 * The conventions of wingbeat.h hold here, and wingbeat_last_error() explains a failure. A function marked collective
 * must be called by every rank, in the same order. If it fails on one rank, it does so on all, with one message. A
 * failure that the others cannot be told of, such as one of the network, is printed and ends the job with MPI_Abort.
 */
#ifndef WINGBEAT_DISTRIBUTED_H
#define WINGBEAT_DISTRIBUTED_H

/* NOLINTBEGIN: this header is C. */
#include <mpi.h>

#include "wingbeat.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wingbeat_distributed_options wingbeat_distributed_options;
typedef struct wingbeat_distributed_plan wingbeat_distributed_plan;

/* One rank's part of the input or the output, of every transform in the batch. Entries follow SHAPE, and those past
 * its axes are ignored. An rfft's spectrum has n/2 + 1 elements along its last axis. This struct never changes. */
typedef struct wingbeat_box {
  int64_t lower[WINGBEAT_MAX_RANK];
  int64_t upper[WINGBEAT_MAX_RANK]; /* One past the end. The box is empty if it equals `lower` on any axis. */
  /* In elements, along each axis and between transforms. If all are 0 the array is packed row-major, except that whole
   * real rows of an inplace rfft are 2(n/2 + 1) apart. */
  int64_t strides[WINGBEAT_MAX_RANK];
  int64_t distance;
} wingbeat_box;

/* ---- Options ---- */

/* Setters copy their text, and NULL or 0 restores the default. Values are checked when a plan is made. Ranks may differ
 * in the device, the policy and the time budget, and must agree on the rest. */
WINGBEAT_API wingbeat_status wingbeat_distributed_options_create(wingbeat_distributed_options** options);
WINGBEAT_API wingbeat_status wingbeat_distributed_options_copy(const wingbeat_distributed_options* original,
                                                               wingbeat_distributed_options** options);
WINGBEAT_API void wingbeat_distributed_options_destroy(wingbeat_distributed_options* options);

/* As in wingbeat.h, or "cuda:local", which deals the GPUs of each node out to its ranks in turn. */
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_device(wingbeat_distributed_options* options,
                                                                     const char* device);

/* "estimate" or "measure", as in wingbeat.h. The first rank with each architecture plans for the others, and its policy
 * and budget apply to each stage. */
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_policy(wingbeat_distributed_options* options,
                                                                     const char* policy);
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_time_budget(wingbeat_distributed_options* options,
                                                                          double seconds);

/* "mpi" (the default: through pinned host memory, so any MPI works), "gpu-mpi" (MPI gets device pointers) or "nccl". */
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_transport(wingbeat_distributed_options* options,
                                                                        const char* transport);

/* If not 0, the output stays on the ranks that computed it, which saves the last exchange. Its axes keep their order.
 * Give no output box, and ask the plan for it. */
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_transposed(wingbeat_distributed_options* options,
                                                                         int transposed);

/* "auto" (the default: the cheapest), "slabs" or "pencils". Where no grid of pencils fits the ranks, slabs serve. */
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_decomposition(wingbeat_distributed_options* options,
                                                                            const char* decomposition);

/* The bits that each real takes in an exchange: 16 or 24, or for f64 also 32, 40 or 48. By default all are sent. */
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_compression(wingbeat_distributed_options* options,
                                                                          int32_t bits);

/* Instead: the fewest bits that are sure to add no more than this relative L2 error, or else no compression. For an
 * inverse rfft, the bound assumes the spectrum of real data. */
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_tolerance(wingbeat_distributed_options* options,
                                                                        double error);

/* The most chunks that a stage is cut into, from 1 (no overlap) to 64. The default is up to 4, by message size. */
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_chunks(wingbeat_distributed_options* options,
                                                                     int32_t chunks);

/* What decompositions are priced by: the bytes that one rank sends in a second, and the cost of each message on top.
 * The defaults are 25e9 and 2e-6. */
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_link(wingbeat_distributed_options* options,
                                                                   double bytes_per_second, double message_seconds);

/* ---- Plans ---- */

/* Collective. `problem` is the whole transform: fft or rfft, two or three axes, f32 or f64, with any of batch, inverse,
 * inplace, norm and scale. The ranks' input boxes hold each element once, and so do their output boxes.
 * Either may be NULL on every rank, and that side is then dealt out evenly.
 * `options` may be NULL. The plan keeps no reference to its arguments, and communicates on a copy of `communicator`. */
WINGBEAT_API wingbeat_status wingbeat_distributed_plan_create(const wingbeat_problem* problem, MPI_Comm communicator,
                                                              const wingbeat_box* input, const wingbeat_box* output,
                                                              const wingbeat_distributed_options* options,
                                                              wingbeat_distributed_plan** plan);

/* Collective until MPI is finalised. It waits for the plan's executions. */
WINGBEAT_API void wingbeat_distributed_plan_destroy(wingbeat_distributed_plan* plan);

/* This rank's WINGBEAT_INPUT or WINGBEAT_OUTPUT, with its strides filled in. An empty box is all zeros. */
WINGBEAT_API wingbeat_status wingbeat_distributed_plan_get_box(const wingbeat_distributed_plan* plan,
                                                               wingbeat_operand operand, wingbeat_box* box);

/* Bytes are this rank's. */
typedef int32_t wingbeat_distributed_attribute;
enum {
  WINGBEAT_DISTRIBUTED_INPUT_BYTES = 600,   /* integer: from the first element to the last, gaps included */
  WINGBEAT_DISTRIBUTED_OUTPUT_BYTES = 601,  /* integer */
  WINGBEAT_DISTRIBUTED_DEVICE_BYTES = 602,  /* integer: the buffers and workspace that the plan owns */
  WINGBEAT_DISTRIBUTED_PINNED_BYTES = 603,  /* integer: and those in host memory */
  WINGBEAT_DISTRIBUTED_SENT_BYTES = 604,    /* integer: to other ranks, in one execution */
  WINGBEAT_DISTRIBUTED_SENT_MESSAGES = 605, /* integer */
  WINGBEAT_DISTRIBUTED_EXCHANGES = 606,     /* integer */
  WINGBEAT_DISTRIBUTED_COMPRESSION = 607,   /* integer: bits, or 0 */
  WINGBEAT_DISTRIBUTED_ERROR_BOUND = 608,   /* real: the most relative L2 error that compression adds */
  WINGBEAT_DISTRIBUTED_DECOMPOSITION = 609, /* text: "slabs", "pencils", or "none" if the caller's boxes suffice */
  WINGBEAT_DISTRIBUTED_DESCRIPTION = 610    /* text: stages and exchanges, for people to read */
};

WINGBEAT_API wingbeat_status wingbeat_distributed_plan_get_text(const wingbeat_distributed_plan* plan,
                                                                wingbeat_distributed_attribute attribute,
                                                                const char** text);
WINGBEAT_API wingbeat_status wingbeat_distributed_plan_get_integer(const wingbeat_distributed_plan* plan,
                                                                   wingbeat_distributed_attribute attribute,
                                                                   int64_t* value);
WINGBEAT_API wingbeat_status wingbeat_distributed_plan_get_real(const wingbeat_distributed_plan* plan,
                                                                wingbeat_distributed_attribute attribute,
                                                                double* value);

/* ---- Execution ---- */

/* Collective. Reads the input, and completes the output, in the order of `stream`. With MPI it returns once the last
 * exchange is over, and with NCCL it only enqueues. The pointers are device pointers (host pointers on the emulator)
 * to each box's first element, and may be NULL for an empty box. An inplace problem takes one array, which has room for
 * the larger of INPUT_BYTES and OUTPUT_BYTES.
 *
 * It allocates nothing. A plan owns its buffers, so each execution comes after the one before, on whichever stream.
 * Only with NCCL can a graph capture it. */
WINGBEAT_API wingbeat_status wingbeat_distributed_execute(wingbeat_distributed_plan* plan, const void* input,
                                                          void* output, wingbeat_stream stream);

/* Collective. The same for arrays in host memory, whose sizes are checked. It returns when the result is there, and
 * allocates device arrays on every call. */
WINGBEAT_API wingbeat_status wingbeat_distributed_execute_host(wingbeat_distributed_plan* plan, const void* input,
                                                               size_t input_bytes, void* output, size_t output_bytes);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
