/* What libaclnn_ref adds to the vendor's interface. */
#ifndef ACLNN_REF_H
#define ACLNN_REF_H

#include "aclnn/acl_meta.h"

/** The version of these headers. The minor one rises whenever results or statuses change; see CHANGELOG.md. */
#define ACLNN_REF_VERSION_MAJOR 0
#define ACLNN_REF_VERSION_MINOR 2
#define ACLNN_REF_VERSION_PATCH 0

#ifdef __cplusplus
extern "C" {
#endif

/** The version of the library that is loaded, such as "0.2.0". */
ACL_FUNC_VISIBILITY const char *aclrefGetVersion(void);

/**
 * Selects a product by its full name, in place of ACLNN_REF_SOC; NULL, "" and "AscendRef" select the default target.
 * It holds for the whole process, and executors keep the target that planned them. An unknown name gives 100000.
 */
ACL_FUNC_VISIBILITY aclError aclrefSetSoc(const char *name);

/** Sets the threads that later executors use, 1 to 1024, in place of ACLNN_REF_THREADS. Results never depend on it. */
ACL_FUNC_VISIBILITY aclError aclrefSetThreads(int count);

/** The threads that an executor planned now would use, or 0 if a setting is bad. */
ACL_FUNC_VISIBILITY int aclrefGetThreads(void);

/** The kernels in use: "portable", "avx2", "avx512" or "neon"; NULL if a setting is bad. */
ACL_FUNC_VISIBILITY const char *aclrefGetIsa(void);

/**
 * The dtypes that an operator, such as "aclnnMm", computes on the selected target: bit d stands for aclDataType d. It
 * is 0 if the target or the library lacks the operator.
 */
ACL_FUNC_VISIBILITY uint64_t aclrefGetOperatorDtypes(const char *name);

/**
 * While this is on, the calls that this thread plans are exact: they give golden values that are computed in double
 * throughout, with none of a product's roundings. Each floating tensor of such a call must be DOUBLE, whichever dtypes
 * the operator has; an aclnnCast that is planned beforehand widens the inputs without loss. Executors keep the state
 * that planned them. Returns the state before.
 */
ACL_FUNC_VISIBILITY bool aclrefSetExact(bool exact);

/** Whether ACLNN_REF_DRY_RUN is on, so that device memory holds no results. A program might then save no checkpoint. */
ACL_FUNC_VISIBILITY bool aclrefIsDryRun(void);

/** The checker's findings so far, repeats included. */
ACL_FUNC_VISIBILITY uint64_t aclrefGetFindingCount(void);

/**
 * Tells the checker that this executor is a plain host computation: its launch may use host memory, needs no context
 * and is complete when it returns. For language bindings; a device has no such launch.
 */
ACL_FUNC_VISIBILITY aclnnStatus aclrefMarkHostExecutor(aclOpExecutor *executor);

/**
 * While this is on, the checker never reports a descriptor or executor that this thread creates as a leak. Returns the
 * state before. For language bindings, whose users cannot destroy what an interrupted call leaves behind.
 */
ACL_FUNC_VISIBILITY bool aclrefExemptFromLeaks(bool exempt);

/**
 * An output whose dtype and shape are left to the operator. A successful phase one makes it a row-major tensor, which
 * then needs an address from aclSetRawTensorAddr. Destroy it with aclDestroyTensor. For language bindings.
 */
ACL_FUNC_VISIBILITY aclTensor *aclrefCreateBlankTensor(void);

typedef struct aclrefInferredTensor {
    aclDataType dtype; /* ACL_DT_UNDEFINED while the tensor is blank, as it stays if a mask switches it off */
    bool written;      /* false if the launch will leave its memory as it is */
    uint64_t rank;
    int64_t shape[8];
} aclrefInferredTensor;

/** What phase one has made of a blank tensor. */
ACL_FUNC_VISIBILITY aclnnStatus aclrefGetInferredTensor(const aclTensor *tensor, aclrefInferredTensor *inferred);

/** Rounds count floats to HIFLOAT8 codes: to nearest, ties away from zero. */
ACL_FUNC_VISIBILITY aclError aclrefEncodeHiFloat8(const float *values, uint8_t *codes, size_t count);

/** Widens count HIFLOAT8 codes, exactly. */
ACL_FUNC_VISIBILITY aclError aclrefDecodeHiFloat8(const uint8_t *codes, float *values, size_t count);

#ifdef __cplusplus
}
#endif

#endif
