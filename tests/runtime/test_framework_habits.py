"""The habits of real frameworks. Each runs under the checker, which must find nothing."""

import pytest
from support.processes import run_python

HABITS = {
    "torch_npu": """
        storage, out = upload([9, 9, 2, 4, 0, 0]), malloc(8)
        owned = tensor([1, 1, 4], storage, offset=2, format="NCL", storage=[6]), tensor([1, 1, 2], out, format="NCL")
        executor = plan("Glu", owned[0], -1, owned[1])[2]
        assert on_thread(lambda: lib.aclrtSetDevice(0) or lib.aclnnGlu(NULL, 0, executor, stream)) == 0
        destroy(*owned)
        result = [1, 2]
    """,
    "llama.cpp": """
        storage, out = upload([1, 2, 3, 4, 10, 100]), upload([0] * 8)
        one, padding = ints(1), ints(0)
        for transposed in (False, True):
            x, w = tensor([1, 2, 2], storage, format="NCL"), tensor([2, 1, 1], storage, offset=4, format="NCL")
            y = tensor([1, 2, 2], out, [8, 1, 4], 2 * transposed, format="NCL", storage=[8])
            ok(run("Convolution", x, w, NULL, one, padding, one, transposed, padding, 2, y, 1))
            destroy(x, w, y)
        ok(*map(lib.aclDestroyIntArray, (one, padding)))
        result = [10, 300, 10, 300, 20, 400, 20, 400]
    """,
    "PaddleCustomDevice": """
        storage, out = upload([1] * 4), malloc(4)
        garbage = [-7, 2**62, 0, 3, -1, 99]
        g = tensor([1, 1, 2, 2], storage, format="NCHW", storage=garbage)
        dx = tensor([1, 1, 1, 1], out, format="NCHW", storage=garbage)
        sizes = ints(2, 2), ints(1, 1, 1, 1)
        assert lib.aclnnGlu(NULL, 0, plan("Glu", g, 9, dx)[2], stream) == 161001
        ok(run("UpsampleBilinear2dBackwardV2", g, *sizes, False, -1, -1, dx))
        destroy(g, dx), ok(*map(lib.aclDestroyIntArray, sizes))
        result = [4]
    """,
    "MindSpore": """
        ok(lib.aclnnInit(NULL))
        storage, out = upload([1] * 4), malloc(4)
        g, dx = tensor([1, 1, 2, 2], storage, format="NCHW"), tensor([1] * 4, out, format="NCHW")
        sizes, zero, one = (ints(2, 2), ints(1, 1, 1, 1)), ints(0, 0), ints(1, 1)
        ok(run("Convolution", g, g, NULL, one, zero, one, False, NULL, 1, dx, 3))
        _, size, cached = plan("UpsampleBilinear2dBackward", g, *sizes, False, 0, 0, dx)
        ok(lib.aclSetAclOpExecutorRepeatable(cached))
        ok(*(lib.aclnnUpsampleBilinear2dBackward(pool, size, cached, stream) for _ in range(3)))
        ok(lib.aclDestroyAclOpExecutor(cached), *map(lib.aclDestroyIntArray, (*sizes, zero, one)))
        destroy(g, dx), ok(lib.aclnnFinalize())
        result = [4]
    """,
    "InfiniCore": """
        storage, out, x, y = upload([2, 0, 6, 0]), malloc(8), tensor([2]), tensor([1])
        assert status_of("Glu", x, 0, y) == 0 and lib.aclrtFree(NULL) == 100000
        executor = plan("Glu", x, 0, y)[2]
        ok(lib.aclSetAclOpExecutorRepeatable(executor))
        for i in range(2):
            ok(lib.AclSetTensorAddr(executor, 0, x, storage + 8 * i), lib.AclSetTensorAddr(executor, 1, y, out + 4 * i))
            ok(lib.aclnnGlu(NULL, 0, executor, stream))
        ok(lib.aclDestroyAclOpExecutor(executor)), destroy(x, y)
        result = [1, 3]
    """,
}


@pytest.mark.parametrize("client", HABITS)
def test_habits(client):
    source = f"""
        import pyaclnn
        ok(lib.aclrtSetDevice(0))
        stream, pool = made(lib.aclrtCreateStream), malloc(pyaclnn.get_threads() << 22)
        run = lambda *arguments: launch(*arguments, stream=stream, workspace=pool)
        destroy = lambda *tensors: ok(*map(lib.aclDestroyTensor, tensors))
        {HABITS[client]}
        ok(lib.aclrtSynchronizeStream(stream))
        assert download(out, len(result)) == result
        ok(*map(lib.aclrtFree, (storage, out, pool)), lib.aclrtDestroyStream(stream))
    """
    stderr = run_python(source, ACLNN_REF_CHECK="abort", ACLNN_REF_SOC="Ascend910B3").stderr
    assert stderr.count("\n") == stderr.count("aclnn_ref: refused") == (2 if client == "PaddleCustomDevice" else 0)
