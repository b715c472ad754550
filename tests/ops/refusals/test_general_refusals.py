"""The general operators' refusals, each with its status and the words that name its cause."""

import numpy as np
import pytest
from support.data import f32, refused

from pyaclnn import ops

X, ROW, IMAGE = np.ones((2, 3), np.float32), f32(1, 2, 3), np.ones((1, 4, 5, 5), np.float32)
VOLUME, SEQUENCE, WEIGHTS = np.ones((2, 4, 3, 3), "f4"), np.ones((4, 2, 3), "f4"), [np.ones((12, 3), "f4")] * 2
ADAM = 0.1, 0.9, 0.99, 0, 1e-8
INTEGERS, INDEX = np.int32([1, 2, 3]), np.zeros((2, 3), np.int64)

INVALID = [
    ("sub", (INTEGERS, INTEGERS, 0.5), "alpha has dtype DOUBLE, which cannot be cast"),
    ("div_mod", (X, X, 3), r"mode is 3; it must be 0 \(true\)"),
    ("pow_tensor_tensor", (X > 0, X > 0), "both BOOL"),
    ("lerp", (X, X.astype(np.float16), X), "end has dtype FLOAT16"),
    ("bitwise_and_scalar", (INTEGERS, 1.0), "other has dtype DOUBLE; it must be an integer or BOOL"),
    ("s_where", (X, X, X), "condition has dtype FLOAT"),
    ("inplace_masked_fill_scalar", (ROW, X > 0, 1), r"mask has shape \[2, 3\]"),
    ("hardtanh", (X, 2, 1), "clipValueMin is 2; it must not be above clipValueMax, 1"),
    ("gelu_backward_v2", (X, X, "fast"), 'approximate is "fast"'),
    ("leaky_relu_backward", (X, X, -1, True), "with selfIsResult it must not be negative"),
    ("arange", (0, 5, -1), "step is -1 as INT64; it must lead from start, 0, towards end, 5"),
    ("eye", (-1, 2), "n is -1"),
    ("foreach_add_list_v2", ([X, X], [X], 1.0), "x2 has length 1; it must have that of x1, 2"),
    ("amax", (X[:0], [0], False), "an axis that is reduced must not have extent 0"),
    ("mean", (X, [0], False, np.int32), "to which the FLOAT self cannot be cast"),
    ("topk", (X, 4, 1, True, True), "k is 4; it must be from 0 to 3"),
    ("softmax", (X, 2), "dim is 2"),
    ("layer_norm", (X, [2], None, None, 1e-5), "it must be the end of input's shape"),
    ("group_norm", (IMAGE, None, None, 1, 4, 25, 3, 1e-5), "group is 3; it must divide C, 4"),
    ("batch_norm", (IMAGE, ROW, None, None, None, False, 0.1, 1e-5), r"weight has shape \[3\]; it must be \[4\]"),
    ("mse_loss", (X, X, 3), "reduction is 3"),
    ("mm", (X, X, 0), "the columns of the one must be as many as the rows of the other"),
    ("mm", (X, X.T, 5), "cubeMathType is 5"),
    ("matmul", (np.ones((2, 3, 3), "f4"), np.ones((4, 3, 3), "f4"), 0), "the batch of mat2"),
    ("triangular_solve", (X, X, True, False, False), "it must be square"),
    ("stack", ([X, ROW], 0), r"tensors\[1\] has shape \[3\]"),
    ("permute", (X, [0, 0]), "names axis 0 twice"),
    ("constant_pad_nd", (X, [-2, -2], 0), "crops more than self has"),
    ("reflection_pad1d", (X, [3, 0]), r"padding is \[3, 0\]; each value must be below"),
    ("repeat", (X, [2**62, 4]), "the extents overflow"),
    ("gather", (X[:1], 1, INDEX), "be no larger but on dim"),
    ("index", (ROW, [INDEX, INDEX]), r"indices\[1\] has no axis left"),
    ("max_pool2d_with_indices", (IMAGE, [2], [], [2], [1], False), "at most half that of kernelSize"),
    ("avg_pool2d", (IMAGE, [6], [1], [0], False, True, 0, 0), "a window that spans 6 has 0 places"),
    ("upsample_nearest2d", (IMAGE, [0, 2]), r"outputSize is \[0, 2\]"),
    ("inplace_uniform", (X.copy(), 2, 1, 0, 0), "from is 2; it must not be above to, 1"),
    ("bernoulli", (X, 1.5, 0, 0), "prob is 1.5"),
    ("dropout_do_mask", (X, np.ones(1, np.uint8), 0.5), "at least 16 bytes"),
    ("celu", (X, 0), "alpha is 0"),
    ("softshrink", (X, -1), "lambd is -1; it must not be negative"),
    ("prelu", (X, f32(1, 2)), "one for each of the 3 channels"),
    ("left_shifts", (INTEGERS, 0.5), "shiftBits has dtype DOUBLE; it must be an integer"),
    ("inplace_fill_diagonal", (VOLUME, 1, False), "above rank 2 its extents must be equal"),
    ("inplace_fill_diagonal", (INDEX.astype(np.int8), 300, False), "300, which overflows INT8"),
    ("aminmax", (X[:0], [0, 1], False), "an empty tensor needs exactly one axis"),
    ("histc", (X, 4, 2, 1), "min is 2 and max is 1"),
    ("histc", (X, 0, 0, 1), "bins is 0"),
    ("kthvalue", (X, 4, 1, False), "k is 4; it must be from 1 to 3"),
    ("search_sorted", (X, X.T, False, False, None), "but for its last axis the shape of self"),
    ("take", (X[:0], INDEX), "no element for index to name"),
    ("one_hot", (INDEX, 3, f32(), f32(0), -1), "onValue or offValue is empty"),
    ("embedding_bag", (X, INDEX[0], INDEX[0], False, 1, False, ROW, False, -1), "with perSampleWeights it must be 0"),
    ("repeat_interleave", (X, INDEX[0], 3), "one for each of the 6 slices"),
    ("reflection_pad2d", (IMAGE, [0, 0, 5, 0]), "each value must be below"),
    ("replication_pad1d", (X, [-2, -1]), "must be left"),
    ("channel_shuffle", (IMAGE, 3), "groups is 3; it must divide the channels of self, 4"),
    ("split_with_size", (X, [1, 1], 1), "they must add up to the extent of dim, 3"),
    ("chunk_cat", ([X], 1, 2), "dim is 1; it must be 0"),
    ("smooth_l1_loss", (X, X, 0, -1), "beta is -1"),
    ("binary_cross_entropy", (X, ROW, None, 0), r"target has shape \[3\]"),
    ("kl_div", (X, X, 4, False), "reduction is 4"),
    ("ctc_loss", (SEQUENCE, INDEX, [5, 4], [1, 1], 0, False), r"inputLengths\[0\] is 5"),
    ("ctc_loss", (SEQUENCE, INDEX, [4, 4], [1, 4], 0, False), r"\[1\] is 4, for which targets"),
    ("ctc_loss", (SEQUENCE, INDEX, [4, 4], [1, 1], 3, False), "blank is 3"),
    ("avg_pool3d", (VOLUME, [4], [], [1], False, True, 0), "without its padding"),
    ("max_unpool2d", (IMAGE, IMAGE.astype(int), [4, 6]), "holds fewer elements"),
    ("affine_grid", (SEQUENCE, [4, 1, 2], False), r"it must be \[N, C, H, W\]"),
    ("grid_sampler3d", (VOLUME[None], VOLUME[None], 2, 0, False), "interpolationMode is 2"),
    ("addr", (INDEX, INDEX[:, 0], INDEX[0], 0.5, None), "has dtype DOUBLE, which does not suit"),
    ("renorm", (X, 2, 0, -1), "maxNorm is -1"),
    ("transform_bias_rescale_qkv", (SEQUENCE, ROW, 2), "a multiple of 3 numHeads"),
    ("inverse", (X,), "its matrices must be square"),
    ("linalg_qr", (X, 3), "mode is 3"),
    ("linalg_cross", (X, X, 0), "the extent of dim must be 3"),
    ("pdist", (X, -1), "p is -1"),
    ("lstm", (SEQUENCE, WEIGHTS, None, None, True, 1, 0, False, False, False), "params has length 2"),
    ("lstm", (SEQUENCE, WEIGHTS, [X[None]], None, False, 1, 0, False, False, False), "it must have h and c"),
    ("normal_tensor_float", (X, -1, 0, 0), "std is -1"),
    ("sim_thread_exponential", (X.copy(), 6, 0, 0, 0), "lambda is 0"),
    ("sim_thread_exponential", (X.copy(), 5, 1, 0, 0), "count is 5"),
    ("r_relu_with_noise", (X, X.copy(), 0.5, 0.25, True, 0, 0), "lower is 0.5"),
    ("stft", (ROW.astype("c8"), None, 2, 1, 2, False, True, True), "onesided must be false"),
    ("stft", (ROW, None, 4, 1, 4, False, True, True), "nFft is 4"),
]
OTHERS = [
    (161001, "clamp", (X, None, None), "are both NULL"),
    (161001, "apply_adam_w_v2", (X, X, X, None, X, f32(0), *ADAM, True, False), "is NULL, but amsgrad needs it"),
    (561002, "swi_glu", (X, 1), "odd extent 3"),
    (561002, "foreach_div_scalar_list", ([X], [1.0, 2.0]), "scalars has length 2"),
    (561103, "bitwise_not", (None,), "self is NULL"),
]


@pytest.mark.parametrize(
    ("status", "name", "arguments", "words"),
    [pytest.param(*case, id=case[1]) for case in [(161002, *case) for case in INVALID] + OTHERS],
)
def test_refusals(status, name, arguments, words):
    with refused(status, words):
        getattr(ops, name)(*arguments)
