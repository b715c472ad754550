"""How the references differ on A2, where operators round more, take less, or compute something else."""

from functools import partial

import numpy as np
from support.data import BF16

from . import REFERENCES, attention_serving
from .loss_ctc import ctc
from .maker import is_real
from .matmul import quantised_products
from .norm import batch_norm, batch_norm_gradient
from .pool import WINDOWS, max_gradient, max_pool2d, pooling, with_gradient
from .random import words

USUAL = {ref.name: ref for ref in REFERENCES}


def changed_cases(name, change):
    """`change` gives a case as A2 takes it, or None."""
    return {"cases": lambda t: list(filter(None, (change(*case) for case in USUAL[name].cases(t))))}


def batch_norm_gradient_from_variance(*arguments):
    *tensors, variance, training, epsilon, mask = arguments
    return batch_norm_gradient(*tensors, 1 / np.sqrt(variance + epsilon), training, epsilon, mask)


def remainder_or_self(a, b):
    a, b = np.asarray(a), np.asarray(b)
    return np.remainder(a, b) if is_real(np.result_type(a, b)) else np.where(b == 0, a, np.remainder(a, b))


def coarse_integers(x, low, high, *stream):
    fractions = (words(x.shape, *stream) % 2**23).astype(np.float32) / np.float32(2**23)
    return np.minimum((fractions * np.float32(high - low) + np.float32(low)).astype(np.int64), high - 1)


def moderate_quotients(t):
    """Whole quotients are exact in FLOAT, and in 16 bits too."""
    divisors = (1 + t.index(5, 9, 70)).astype(t.dtype)
    return [((divisors * t.index(20, 9, 70) + divisors // 2).astype(t.dtype), divisors, 1)]


def with_float_bias(t):
    def widened(bias):
        return bias if bias is None or t.dtype is np.float16 else bias.astype(np.float32)

    return [(*case[:6], widened(case[6]), case[7]) for case in quantised_products(t)]


def rotation(x, cos, sin, mode):
    is_taken = mode == 0 or (mode == 1 and cos.shape[0] == 1)
    return (x[..., :896], cos[..., :896], sin[..., :896], mode) if is_taken else None


def rotation_gradient(dy, cos, sin, x, mode):
    return (dy, cos, sin, x, mode) if rotation(dy, cos, sin, mode) else None


UNDILATED = pooling(WINDOWS[:2], 9, 20)

DIFFERENCES = {
    **{f"aclnn{name}": {"roundings": 2} for name in ("Add", "Rsub", "Rsubs")},
    **{f"aclnn{name}": {"roundings": 16, "extremes": False} for name in ("Addcmul", "Addcdiv")},
    **{f"aclnnRemainder{name}": {"oracle": remainder_or_self} for name in ("TensorTensor", "ScalarTensor")},
    **{f"aclnnFlashAttention{name}": {"roundings": 1} for name in ("Score", "ScoreV4", "VarLenScore")},
    **{f"aclnnAddRmsNorm{name}": {"roundings": 2} for name in ("Cast", "Quant", "QuantV2")},
    **{f"aclnnInplaceRandom{name}": {"oracle": coarse_integers} for name in ("", "Tensor")},
    "aclnnDivMod": {"cases": moderate_quotients, "extremes": False},
    "aclnnSiluBackward": {"cases": lambda t: [(t(4, 1100), t(4, 1100))], "extremes": False},
    "aclnnCtcLoss": {"oracle": partial(ctc, multiple=8)},
    "aclnnNorm": {"is_float": True},
    "aclnnBatchNorm": {"oracle": lambda *arguments: batch_norm(*arguments, saves_variance=True)},
    "aclnnBatchNormBackward": {"oracle": batch_norm_gradient_from_variance},
    "aclnnMaxPool2dWithIndices": {"cases": UNDILATED},
    "aclnnMaxPool2dWithIndicesBackward": with_gradient(max_pool2d, UNDILATED, max_gradient),
    "aclnnWeightQuantBatchMatmulV2": {"cases": with_float_bias},
    "aclnnRotaryPositionEmbedding": changed_cases("aclnnRotaryPositionEmbedding", rotation),
    "aclnnRotaryPositionEmbeddingGrad": changed_cases("aclnnRotaryPositionEmbeddingGrad", rotation_gradient),
    "aclnnApplyRotaryPosEmbV2": {"cases": lambda t: USUAL["aclnnApplyRotaryPosEmbV2"].cases(t)[:2], "roundings": 2},
    attention_serving.V4: {"cases": attention_serving.cases(attention_serving.V4, BF16)},
    "aclnnBernoulli": changed_cases("aclnnBernoulli", lambda x, chance, *stream: (x, float(chance), *stream)),
}
REFERENCES_ON_A2 = [ref._replace(**DIFFERENCES.get(ref.name, {})) for ref in REFERENCES]
