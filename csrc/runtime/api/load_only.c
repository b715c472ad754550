/*
 * The symbols that torch_npu needs in order to load, for interfaces that the library lacks. No header declares them,
 * and docs/absent.md lists them. One that reads no argument is defined without any, which every ABI of ours allows.
 */
#include "core/require.h"
#include "runtime/api/log.h"

static const char ACLOP[] = "the aclop interface", KERNELS[] = "loading and launching custom kernels",
                  SHARING[] = "sharing memory between processes", DIAGNOSTICS[] = "profiling and dumping";

static aclError absent(const char *function, const char *what) {
    return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, function, "libaclnn_ref does not provide %s", what);
}

/* A framework comes here with an operator whose aclnn function it did not find. `type` may be that of a mere helper. */
static aclError refuse_operator(const char *function, const char *type) {
    const char *advice = "`pyaclnn info --operators` lists the operators that it has";
    Phrase missed = log_take_missed_operator(), in_aclop = {""};
    text_append(in_aclop.text, sizeof in_aclop.text, "aclop %.100s", type ? type : "NULL");
    log_note_absence(missed.text[0] ? missed.text : in_aclop.text);
    if (missed.text[0])
        return fail(
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT, function,
            "libaclnn_ref lacks %s, and cannot run the operator %.100s through aclop, which the framework turned to; %s",
            missed.text, type ? type : "NULL", advice);
    return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, function,
                "libaclnn_ref cannot run the operator %.100s through aclop, which a framework turns to when the "
                "library lacks an aclnn operator, or when torch_npu has jit_compile or allow_internal_format on; %s",
                type ? type : "NULL", advice);
}

ACL_FUNC_VISIBILITY aclError aclopCompileAndExecute(const char *opType) {
    return refuse_operator(__func__, opType);
}
ACL_FUNC_VISIBILITY aclError aclopCompileAndExecuteV2(const char *opType) {
    return refuse_operator(__func__, opType);
}

/* A framework sets these on its way there. Were this to fail, the error would name no operator. */
ACL_FUNC_VISIBILITY aclError aclSetCompileopt(int opt) {
    FAIL_UNLESS(opt >= 0 && opt <= 16, ACL_ERROR_INVALID_PARAM, __func__, "opt is %d; it must be from 0 to 16", opt);
    return ACL_SUCCESS;
}

/* These have no status to return, so each gives the value that stands for nothing. */
ACL_FUNC_VISIBILITY void *aclopCreateAttr(void) {
    absent(__func__, ACLOP);
    return NULL;
}
ACL_FUNC_VISIBILITY void *aclCreateTensorDesc(void) {
    absent(__func__, ACLOP);
    return NULL;
}
ACL_FUNC_VISIBILITY size_t aclGetTensorDescNumDims(void) {
    absent(__func__, ACLOP);
    return 0;
}
ACL_FUNC_VISIBILITY aclFormat aclGetTensorDescFormat(void) {
    absent(__func__, ACLOP);
    return ACL_FORMAT_UNDEFINED;
}
ACL_FUNC_VISIBILITY aclDataType aclGetTensorDescType(void) {
    absent(__func__, ACLOP);
    return ACL_DT_UNDEFINED;
}
ACL_FUNC_VISIBILITY uint64_t MsprofGetHashId(void) {
    absent(__func__, DIAGNOSTICS);
    return 0;
}
ACL_FUNC_VISIBILITY uint64_t MsprofSysCycleTime(void) {
    absent(__func__, DIAGNOSTICS);
    return 0;
}

/* Nothing was made, so nothing is left to destroy. A message would hide that of the failure being cleaned up after. */
ACL_FUNC_VISIBILITY void aclopDestroyAttr(void) {}
ACL_FUNC_VISIBILITY void aclDestroyTensorDesc(void) {}

ACL_FUNC_VISIBILITY aclError aclopSetAttrBool(void) {
    return absent(__func__, ACLOP);
}
ACL_FUNC_VISIBILITY aclError aclopSetAttrDataType(void) {
    return absent(__func__, ACLOP);
}
ACL_FUNC_VISIBILITY aclError aclopSetAttrFloat(void) {
    return absent(__func__, ACLOP);
}
ACL_FUNC_VISIBILITY aclError aclopSetAttrInt(void) {
    return absent(__func__, ACLOP);
}
ACL_FUNC_VISIBILITY aclError aclopSetAttrString(void) {
    return absent(__func__, ACLOP);
}
ACL_FUNC_VISIBILITY aclError aclopSetAttrListBool(void) {
    return absent(__func__, ACLOP);
}
ACL_FUNC_VISIBILITY aclError aclopSetAttrListFloat(void) {
    return absent(__func__, ACLOP);
}
ACL_FUNC_VISIBILITY aclError aclopSetAttrListInt(void) {
    return absent(__func__, ACLOP);
}
ACL_FUNC_VISIBILITY aclError aclopSetAttrListListInt(void) {
    return absent(__func__, ACLOP);
}
ACL_FUNC_VISIBILITY aclError aclGetTensorDescDimV2(void) {
    return absent(__func__, ACLOP);
}
ACL_FUNC_VISIBILITY aclError aclSetTensorDescName(void) {
    return absent(__func__, ACLOP);
}
ACL_FUNC_VISIBILITY aclError aclSetTensorFormat(void) {
    return absent(__func__, ACLOP);
}
ACL_FUNC_VISIBILITY aclError aclSetTensorPlaceMent(void) {
    return absent(__func__, ACLOP);
}
ACL_FUNC_VISIBILITY aclError aclSetTensorShape(void) {
    return absent(__func__, ACLOP);
}

ACL_FUNC_VISIBILITY aclError MsprofRegisterCallback(void) {
    return absent(__func__, DIAGNOSTICS);
}
ACL_FUNC_VISIBILITY aclError MsprofReportAdditionalInfo(void) {
    return absent(__func__, DIAGNOSTICS);
}
ACL_FUNC_VISIBILITY aclError MsprofReportApi(void) {
    return absent(__func__, DIAGNOSTICS);
}
ACL_FUNC_VISIBILITY aclError MsprofReportCompactInfo(void) {
    return absent(__func__, DIAGNOSTICS);
}
ACL_FUNC_VISIBILITY aclError aclmdlInitDump(void) {
    return absent(__func__, DIAGNOSTICS);
}
ACL_FUNC_VISIBILITY aclError aclmdlSetDump(void) {
    return absent(__func__, DIAGNOSTICS);
}
ACL_FUNC_VISIBILITY aclError aclmdlFinalizeDump(void) {
    return absent(__func__, DIAGNOSTICS);
}

ACL_FUNC_VISIBILITY aclError aclrtBinaryGetFunction(void) {
    return absent(__func__, KERNELS);
}
ACL_FUNC_VISIBILITY aclError aclrtBinaryLoadFromData(void) {
    return absent(__func__, KERNELS);
}
ACL_FUNC_VISIBILITY aclError aclrtGetFunctionAddr(void) {
    return absent(__func__, KERNELS);
}
ACL_FUNC_VISIBILITY aclError rtDevBinaryRegister(void) {
    return absent(__func__, KERNELS);
}
ACL_FUNC_VISIBILITY aclError rtFunctionRegister(void) {
    return absent(__func__, KERNELS);
}
ACL_FUNC_VISIBILITY aclError rtGetC2cCtrlAddr(void) {
    return absent(__func__, KERNELS);
}
ACL_FUNC_VISIBILITY aclError rtKernelLaunch(void) {
    return absent(__func__, KERNELS);
}

ACL_FUNC_VISIBILITY aclError aclrtDeviceGetBareTgid(void) {
    return absent(__func__, SHARING);
}
ACL_FUNC_VISIBILITY aclError aclrtMemExportToShareableHandle(void) {
    return absent(__func__, SHARING);
}
ACL_FUNC_VISIBILITY aclError aclrtMemImportFromShareableHandle(void) {
    return absent(__func__, SHARING);
}
ACL_FUNC_VISIBILITY aclError aclrtMemSetPidToShareableHandle(void) {
    return absent(__func__, SHARING);
}
