"""What a framework asks of the runtime as it starts, and the symbols that it needs only in order to load."""

import ctypes

import pytest
from support.data import A2
from support.device import NULL, asked, ffi, lib, message, ok, on_thread, status_of, tensor
from support.processes import LOAD_ONLY, run_python

import pyaclnn

UNDECLARED = ctypes.CDLL(str(pyaclnn.get_library()))


@pytest.fixture(autouse=True)
def no_earlier_error():
    message(), lib.aclrtGetLastError(0)


def test_the_version():
    version = ffi.new("aclCANNPackageVersion *")
    for package in range(7):
        ok(lib.aclsysGetCANNVersion(package, version))
        assert (ffi.string(version.version), ffi.string(version.majorVersion)) == (b"9.1.0", b"9")
    assert lib.aclsysGetCANNVersion(8, version) == lib.aclsysGetCANNVersion(0, NULL) == 100000


def test_a_question_that_is_answered_with_a_status_leaves_no_error_behind():
    def ask():
        answers = (
            lib.aclrtGetDevice(ffi.new("int32_t *")),
            lib.aclsysGetCANNVersion(7, ffi.new("aclCANNPackageVersion *")),
        )
        return answers, message(), lib.aclrtPeekAtLastError(0)

    assert on_thread(ask) == ((107002, 207000), None, 0)


def test_a_refused_operator_does_not_inherit_an_earlier_code():
    assert lib.aclrtSetDevice(7) == lib.aclrtPeekAtLastError(0) == 107001
    assert status_of("Glu", tensor([3]), 0, tensor([1])) == 161002
    assert lib.aclrtPeekAtLastError(0) == 0 and "aclrtSetDevice" not in message()


def test_options_are_kept_for_the_process():
    source = """
        read = lambda: [asked(lib.aclrtGetSysParamOpt, option, kind="int64_t") for option in range(3)]
        assert read() == [0, 0, 0] and lib.aclrtCtxSetSysParamOpt(0, 1) == 107002
        ok(lib.aclrtSetSysParamOpt(2, 1), lib.aclrtSetDevice(0), lib.aclrtCtxSetSysParamOpt(0, 1))
        for setter in (lib.aclrtSetSysParamOpt, lib.aclrtCtxSetSysParamOpt):
            assert [setter(3, 0), setter(0, 4), setter(1, 0), setter(1, 1)] == [100000, 100000, 0, 207000]
            ok(setter(0, 3), setter(0, 0))
        assert on_thread(read) == [0, 0, 1]
        assert lib.aclrtGetSysParamOpt(3, ffi.new("int64_t *")) == lib.aclrtGetSysParamOpt(0, NULL) == 100000
    """
    run_python(source)


@pytest.mark.parametrize(("product", "statuses"), [(None, [207000, 0]), (A2, [207000, 0]), ("Ascend910A", [0, 207000])])
def test_only_the_overflow_mode_that_is_computed_is_accepted(product, statuses):
    pyaclnn.set_soc(product)
    assert [lib.aclrtSetDeviceSatMode(mode) for mode in range(3)] == [*statuses, 100000]


def test_the_overflow_switch_of_a_stream():
    source = "ok(lib.aclrtSetDevice(0)); print(*(lib.aclrtSetStreamOverflowSwitch(NULL, flag) for flag in range(3)))"
    assert run_python(source).stdout == "0 0 100000\n"


@pytest.mark.parametrize(
    ("soc", "figures"),
    [(None, [20, 40, 192]), ("Ascend910B1", [24, 48, 192]), ("Ascend910B4", [20, 40, 96]), ("Ascend310P3", [8, 7, 16])],
)
def test_the_cores_and_the_cache_are_the_cards(soc, figures):
    pyaclnn.set_soc(soc)
    *cores, cache = (asked(lib.aclGetDeviceCapability, 0, fact, kind="int64_t") for fact in range(3))
    assert [*cores, cache >> 20] == figures


def test_facts_about_a_device():
    source = """
        active = lambda: [asked(lib.aclrtGetPrimaryCtxState, device, NULL, kind="int32_t") for device in range(2)]
        assert (active(), lib.aclrtSetDevice(1), on_thread(active)) == ([0, 0], 0, [0, 1])
        assert (lib.aclrtResetDevice(1), active()) == (0, [0, 0])
        assert lib.aclrtGetPrimaryCtxState(2, NULL, ffi.new("int32_t *")) == 107001
        assert lib.aclrtGetPrimaryCtxState(0, NULL, NULL) == 100000
    """
    run_python(source, ACLNN_REF_DEVICES="2")
    value = ffi.new("int64_t *")
    wrong = (0, -1, value), (0, 3, value), (0, 0, NULL), (2**32 - 1, 0, value)
    assert [lib.aclGetDeviceCapability(*arguments) for arguments in wrong] == [100000, 100000, 100000, 107001]


def test_timeouts_and_logs_are_accepted_in_silence(capfd):
    assert lib.aclrtSetOpExecuteTimeOut(547) == 0
    lib.aclAppLog(3, b"function", b"file", 1, b"%s %n")
    assert message() is None and capfd.readouterr() == ("", "")


NO_STATUS = dict.fromkeys(["aclopCreateAttr", "aclCreateTensorDesc", "aclGetTensorDescNumDims"], 0)
NO_STATUS |= {"MsprofGetHashId": 0, "MsprofSysCycleTime": 0, "aclGetTensorDescFormat": -1, "aclGetTensorDescType": -1}
SILENT = {"aclopDestroyAttr", "aclDestroyTensorDesc", "aclSetCompileopt"}


@pytest.mark.parametrize("name", sorted(set(LOAD_ONLY) - SILENT))
def test_a_load_only_symbol_fails_and_says_why(name):
    assert getattr(UNDECLARED, name)(*[None] * 6) == NO_STATUS.get(name, 207000)
    assert message().startswith(f"{name}: libaclnn_ref ")


def test_the_way_to_aclop_ends_in_a_message_that_names_the_operator():
    assert [UNDECLARED.aclSetCompileopt(option, b"enable") for option in (17, 0, 16)] == [100000, 0, 0]
    assert UNDECLARED.aclopCompileAndExecute(b"Histogram", 0, None) == 207000
    UNDECLARED.aclopDestroyAttr(None), UNDECLARED.aclDestroyTensorDesc(None)
    assert "the operator Histogram" in message()


def test_the_message_names_the_operator_that_a_framework_missed():
    lib.aclAppLog(2, b"function", b"file", 1, b"%s not in libopapi.so. Will call it", ffi.new("char[]", b"aclnnFoo"))
    for names_it in True, False:
        assert UNDECLARED.aclopCompileAndExecute(b"Cast", 0, None) == 207000
        assert ("lacks aclnnFoo," in message()) == names_it
