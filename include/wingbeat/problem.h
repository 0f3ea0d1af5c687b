/* Operators, problems and their operands. Include it through wingbeat.h, which states the conventions. */
#ifndef WINGBEAT_PROBLEM_H
#define WINGBEAT_PROBLEM_H

/* NOLINTBEGIN: this header is C. */
#include "library.h"
#include "statistics.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Operators ---- */

/* A new operator goes last, so an index keeps its meaning. Text that these functions give lasts for ever. */
WINGBEAT_API wingbeat_status wingbeat_operator_get_count(size_t* count);
WINGBEAT_API wingbeat_status wingbeat_operator_get_name(size_t index, const char** name);

/* What holds at every size. The signal is a forward transform's input, and the spectrum its output. */
typedef int32_t wingbeat_operator_attribute;
enum {
  WINGBEAT_OPERATOR_TYPES = 700,            /* text: such as "f32 f64 u32" */
  WINGBEAT_OPERATOR_SIGNAL_COMPLEX = 701,   /* integer: 0 or 1 */
  WINGBEAT_OPERATOR_SPECTRUM_COMPLEX = 702, /* integer: 0 or 1. If it alone is, its last axis has n/2 + 1 elements */
  /* For each axis of length n, the norm's N has the factor PERIOD_FACTOR * n + PERIOD_OFFSET. */
  WINGBEAT_OPERATOR_PERIOD_FACTOR = 703, /* integer: 0 if there is no norm */
  WINGBEAT_OPERATOR_PERIOD_OFFSET = 704, /* integer */
  WINGBEAT_OPERATOR_ADJOINT = 705,       /* text: an option to toggle, such as "inverse", another operator, or "" */
  /* Where a side is half of a symmetric line, the ends that stand for one element while the others stand for two. */
  WINGBEAT_OPERATOR_SIGNAL_SINGLE_ENDS = 706,  /* integer: 1 for the first, plus 2 for the last */
  WINGBEAT_OPERATOR_SPECTRUM_SINGLE_ENDS = 707 /* integer: the same */
};

WINGBEAT_API wingbeat_status wingbeat_operator_get_text(const char* name, wingbeat_operator_attribute attribute,
                                                        const char** text);
WINGBEAT_API wingbeat_status wingbeat_operator_get_integer(const char* name, wingbeat_operator_attribute attribute,
                                                           int64_t* value);

/* ---- Problems ---- */

typedef struct wingbeat_problem wingbeat_problem;

/* The most axes of SHAPE, and the most batch axes. */
#define WINGBEAT_MAX_RANK 8

/* Parses and checks "OP SHAPE TYPE [OPTION ...]", such as "fft 1080x1920 f32 batch=32 inverse". Needs no GPU. */
WINGBEAT_API wingbeat_status wingbeat_problem_create(const char* text, wingbeat_problem** problem);

/* Content in place of the file that load=, store=, window= or between= would name. Code is trusted like the program
 * itself. */
typedef int32_t wingbeat_attachment_kind;
enum {
  WINGBEAT_LOAD_CODE = 1,    /* CUDA text, with no null character */
  WINGBEAT_STORE_CODE = 2,   /* the same */
  WINGBEAT_BETWEEN_CODE = 4, /* the same */
  WINGBEAT_WINDOW = 3 /* doubles, in host memory: one for each element of the input's last axis, or of its shape */
};

typedef struct wingbeat_attachment {
  wingbeat_attachment_kind kind;
  const void* data;
  size_t bytes;
} wingbeat_attachment;

/* The attachments are copied, and derived problems keep them. Canonical text names each as a file, by its hash. */
WINGBEAT_API wingbeat_status wingbeat_problem_create_with(const char* text, const wingbeat_attachment* attachments,
                                                          size_t count, wingbeat_problem** problem);

/* The text that `base` was made from plus `options`, such as "batch=8 inverse", which replace any of the same name. */
WINGBEAT_API wingbeat_status wingbeat_problem_derive(const wingbeat_problem* base, const char* options,
                                                     wingbeat_problem** problem);

WINGBEAT_API void wingbeat_problem_destroy(wingbeat_problem* problem);

/* Sets `given` to whether the problem's text spelled out an option such as "batch", even with its default value. */
WINGBEAT_API wingbeat_status wingbeat_problem_has_option(const wingbeat_problem* problem, const char* name, int* given);

/* Names are text, as in the problem, so that a new operator or type needs no new constant. */
typedef int32_t wingbeat_problem_attribute;
enum {
  WINGBEAT_PROBLEM_TEXT = 100,            /* text: canonical, with defaults left out */
  WINGBEAT_PROBLEM_OPERATOR = 101,        /* text: such as "rfft" */
  WINGBEAT_PROBLEM_TYPE = 102,            /* text: such as "f32" */
  WINGBEAT_PROBLEM_COMPUTE_TYPE = 103,    /* text: such as "f32" or "e5m10" */
  WINGBEAT_PROBLEM_SHAPE = 104,           /* list: SHAPE, as it was written */
  WINGBEAT_PROBLEM_BATCH = 105,           /* list: the batch axes, at least one */
  WINGBEAT_PROBLEM_TRANSFORM_COUNT = 106, /* integer: their product */
  WINGBEAT_PROBLEM_INVERSE = 107,         /* integer: 0 or 1 */
  WINGBEAT_PROBLEM_IN_PLACE = 108,        /* integer: 0 or 1 */
  /* These two are empty except for ntt, and circle's modulus. Each value takes four entries: the bits of its 64-bit
     limbs, low first. */
  WINGBEAT_PROBLEM_MODULI = 109, /* list */
  WINGBEAT_PROBLEM_ROOTS = 110,  /* list: by modulus, then axis, the forward root of order N, or 2N if negacyclic */
  WINGBEAT_PROBLEM_INPUT_FIELDS = 111,  /* integer: 1, or what a roundtrip's fields= says */
  WINGBEAT_PROBLEM_OUTPUT_FIELDS = 112, /* integer: the same */
  /* These are "" or 0 except for convolve. A roundtrip has the first too. */
  WINGBEAT_PROBLEM_VIA = 120,          /* text: such as "rfft" */
  WINGBEAT_PROBLEM_MODE = 121,         /* text: "cyclic", "full", "same", "valid" or "causal" */
  WINGBEAT_PROBLEM_CORRELATE = 122,    /* integer: 0 or 1 */
  WINGBEAT_PROBLEM_FILTER_COUNT = 123, /* integer: filters= */

  WINGBEAT_PROBLEM_ACCURACY = 140,    /* text: "low", "mid" or "high" for double words, else "" */
  WINGBEAT_PROBLEM_INSTRUMENTED = 141 /* integer: 0 or 1 */
};

WINGBEAT_API wingbeat_status wingbeat_problem_get_text(const wingbeat_problem* problem,
                                                       wingbeat_problem_attribute attribute, const char** text);
WINGBEAT_API wingbeat_status wingbeat_problem_get_integer(const wingbeat_problem* problem,
                                                          wingbeat_problem_attribute attribute, int64_t* value);
WINGBEAT_API wingbeat_status wingbeat_problem_get_list(const wingbeat_problem* problem,
                                                       wingbeat_problem_attribute attribute, const int64_t** values,
                                                       size_t* count);

/* ---- Operands: the arrays of one execution ---- */

typedef int32_t wingbeat_operand;
enum {
  WINGBEAT_INPUT = 1,
  WINGBEAT_OUTPUT = 2,
  WINGBEAT_WORKSPACE = 3,       /* Its size is the plan's to tell, so it has no attributes. */
  WINGBEAT_FILTER = 4,          /* A convolution's filters, packed. */
  WINGBEAT_PREPARED_FILTER = 5, /* What wingbeat_prepare_filter() makes of them. */
  WINGBEAT_STATISTICS = 6,      /* A wingbeat_statistics, which each call of an instrumented plan fills afresh. */
  WINGBEAT_SCALES = 7,          /* What quantize= divided each group by. */
  /* Plus i: the array that the caller's code has as at.pointer<T>(i). */
  WINGBEAT_ARRAY_ARGUMENT = 1024,
  /* Plus i: what it has as at.scalar<T>(i). Up to 8 bytes of host memory, which are read during the call. */
  WINGBEAT_SCALAR_ARGUMENT = 2048,
  /* Plus i: the same, with the value's bytes in the binding's pointer field itself. */
  WINGBEAT_SCALAR_VALUE = 3072,
  /* Plus i: field i of a roundtrip. Field 0 is WINGBEAT_INPUT or WINGBEAT_OUTPUT, whose layout they all have. */
  WINGBEAT_INPUT_FIELD = 4096,
  WINGBEAT_OUTPUT_FIELD = 5120
};
#define WINGBEAT_MAX_FIELDS 12   /* On each side. */
#define WINGBEAT_MAX_ARGUMENTS 8 /* Arrays, and scalars. */

/* An element is a scalar, or an interleaved pair of them where the operand is complex. A pointer to an operand always
 * addresses index zero, so the operand occupies BYTES bytes from `pointer + FIRST_BYTE`. The filters have one
 * batch axis. A prepared filter's contents are private, so it has only ELEMENT_BYTES, FIRST_BYTE and BYTES. */
typedef int32_t wingbeat_operand_attribute;
enum {
  WINGBEAT_OPERAND_SHAPE = 200,     /* list: stored elements along each axis, after pad, pruning and rfft's halving */
  WINGBEAT_OPERAND_STRIDES = 201,   /* list: in elements, one for each axis */
  WINGBEAT_OPERAND_DISTANCES = 202, /* list: in elements, one for each batch axis */
  WINGBEAT_OPERAND_COMPLEX = 203,   /* integer: 0 or 1 */
  WINGBEAT_OPERAND_ELEMENT_BYTES = 204, /* integer */
  WINGBEAT_OPERAND_FIRST_BYTE = 205,    /* integer: 0, or below 0 with negative strides */
  WINGBEAT_OPERAND_BYTES = 206,         /* integer: from the lowest byte to the highest, gaps included */
  WINGBEAT_OPERAND_TYPE = 207           /* text: the stored scalar, such as "i8", or "none" if there is no buffer */
};

WINGBEAT_API wingbeat_status wingbeat_operand_get_text(const wingbeat_problem* problem, wingbeat_operand operand,
                                                       wingbeat_operand_attribute attribute, const char** text);
WINGBEAT_API wingbeat_status wingbeat_operand_get_integer(const wingbeat_problem* problem, wingbeat_operand operand,
                                                          wingbeat_operand_attribute attribute, int64_t* value);
WINGBEAT_API wingbeat_status wingbeat_operand_get_list(const wingbeat_problem* problem, wingbeat_operand operand,
                                                       wingbeat_operand_attribute attribute, const int64_t** values,
                                                       size_t* count);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
