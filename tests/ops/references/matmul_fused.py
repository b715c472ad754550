"""The quantised, the grouped and the transposed matrix product."""

import numpy as np
from support.data import BF16

from .common import TAME, or_else, saturated
from .named import arguments_of, by_names
from .ref import Ref

QUANTISED, GROUPED = "aclnnQuantMatmulV5", "aclnnGroupedMatmulV4"


def integers(t, *shape):
    return t.rng.integers(-128, 128, shape).astype(np.int8)


def scales(t, *shape, dtype=np.float32):
    return (t.rng.uniform(0.5, 2, shape) / 2048).astype(dtype)


def words(scale, offset=0):
    return np.float32(scale).view(np.uint32).astype(np.int64) & ~8191 | 1 << 46 | (np.int64(offset) & 511) << 37


def scaled(sums, bias, by_column, by_row):
    is_whole = bias is not None and bias.dtype.kind == "i"
    values = (sums + (bias if is_whole else 0)) * by_column * (1 if by_row is None else by_row[:, None])
    return values + (0 if is_whole else or_else(bias, 0))


def quantised(a):
    x1, x2 = (x.mT if turns else x for x, turns in ((a.x1, a.transpose_x1), (a.x2, a.transpose_x2)))
    scale = a.x2_scale if a.x2_scale.dtype.kind == "f" else a.x2_scale.astype(np.uint32).view(np.float32).astype(float)
    values = scaled(x1.astype(float) @ x2, a.bias, scale, a.x1_scale)
    return values if a.x2_offset is None else saturated(values + a.x2_offset)


def quantised_products(t):
    """They have tails in every direction, few rows and many, and more terms than one part."""

    def case(left, right, **given):
        columns = right[-2 if given.get("transpose_x2") else -1]
        return arguments_of(
            QUANTISED, x1=integers(t, *left), x2=integers(t, *right), **{"x2_scale": scales(t, columns)} | given
        )

    return [
        case((5, 70), (70, 33), x1_scale=scales(t, 5) * 900, bias=t.rng.normal(size=33).astype("f4")),
        case((41, 1100), (1100, 150), x2_scale=scales(t, 1, dtype=BF16), bias=np.int32(t.index(9000, 150))),
        case((1, 1030), (600, 1030), transpose_x2=True),
        case(
            (2, 70, 13),
            (2, 70, 130),
            transpose_x1=True,
            x2_scale=words(scales(t, 130)),
            bias=np.int32(t.index(9000, 2, 1, 130)),
        ),
        case((2, 3, 7, 9), (3, 9, 5), x1_scale=scales(t, 7) * 900, bias=t.rng.normal(size=5).astype("f2")),
        case((3, 7, 99), (99, 65), x2_scale=words(scales(t, 65) * 4, 9), x2_offset=np.full(65, 9, "f4")),
    ]


def grouped(a):
    def of_group(tensors, group):
        return None if tensors is None else tensors[0][group] if a.weight[0].ndim == 3 else tensors[group]

    def product(x, group, rows=slice(None)):
        weight, scale = of_group(a.weight, group), of_group(a.antiquant_scale_optional, group)
        weight = (
            weight if scale is None else (weight + or_else(of_group(a.antiquant_offset_optional, group), 0)) * scale
        )
        by_row = a.per_token_scale_optional and a.per_token_scale_optional[0][rows]
        return scaled(
            x[rows].astype(float) @ weight,
            of_group(a.bias_optional, group),
            or_else(of_group(a.scale_optional, group), 1),
            by_row,
        )

    if a.split_item < 2:
        return ([product(x, group) for group, x in enumerate(a.x)],)
    ends = a.group_list_optional.cumsum() if a.group_list_type else a.group_list_optional
    x, parts = a.x[0], list(map(slice, [0, *ends], ends))
    if a.group_type == 2:
        return ([np.array([x[:, terms] @ a.weight[0][terms] for terms in parts])],)
    rows = [product(x, group, own) for group, own in enumerate(parts)]
    return ([np.concatenate([*rows, np.zeros((len(x) - ends[-1], rows[0].shape[1]))])],)


def grouped_case(t, x, weight, counts, **given):
    """Its strides say whether x is transposed."""
    usual = {"split_item": 3, "group_list_type": 1}
    group_list = None if counts is None else t.as_it_is(np.array(counts))
    return arguments_of(
        GROUPED, x=[t.as_it_is(own) for own in x], weight=weight, group_list_optional=group_list, **usual | given
    )


def grouped_integers(t):
    def case(**given):
        return grouped_case(t, [integers(t, 60, 70)], [integers(t, 4, 70, 33)], [1, 0, 50, 7], **given)

    return [
        case(scale_optional=[scales(t, 4, 33, dtype=BF16)], per_token_scale_optional=[scales(t, 60) * 900]),
        case(scale_optional=[scales(t, 4, 33)], bias_optional=[np.int32(t.index(9000, 4, 33))]),
        case(bias_optional=[np.int32(t.index(9000, 4, 33))]),
    ]


def grouped_floats(t):
    def bias(*shape):
        return t(*shape).astype(np.float16 if t.dtype is np.float16 else np.float32)

    return [
        grouped_case(t, [t(60, 70)], [t(5, 70, 33)], [1, 0, 50, 3, 4], bias_optional=[bias(5, 33)]),
        grouped_case(
            t,
            [t(9, 5)],
            [t(5, 70), t(5, 70)],
            [4, 9],
            group_list_type=0,
            split_item=2,
            bias_optional=[bias(70), bias(70)],
        ),
        grouped_case(t, [t(70, 9).T], [t.as_it_is(t(70, 33))], [1, 0, 60, 4], group_type=2),
        grouped_case(t, [t(2, 3, 5), t(4, 9)], [t(5, 7), t(9, 2)], None, group_type=-1, split_item=0),
        grouped_case(t, [t(3, 5), t(4, 5)], [t(5, 7), t(5, 7)], [3, 4], split_item=1),
    ]


def transposed(x1, x2, _, __, first, second, ___, ____, parts):
    product = (x1.transpose(first) @ x2.transpose(second)).swapaxes(0, 1)
    return product if parts == 1 else product.reshape(len(product), parts, -1).swapaxes(0, 1)


def transposed_products(t):
    plain, swapped = [0, 1, 2], [1, 0, 2]
    return [
        (t(4, 5, 70), t(4, 70, 33), None, None, plain, plain, swapped, 0, 1),
        (t(5, 6, 70), t(6, 70, 9), None, None, swapped, plain, swapped, 0, 3),
        (t(5, 2, 70), t(2, 33, 70), None, None, swapped, [0, 2, 1], swapped, 0, 1),
    ]


REFERENCES = [
    Ref(QUANTISED, by_names(QUANTISED, quantised), ulps=2, cases=quantised_products, quantises=True,
        takes_any_data=False,
        **TAME),
    Ref(GROUPED, by_names(GROUPED, grouped), ulps=16, leaves_rows=True, **TAME,
        cases=lambda t: grouped_integers(t) if t.dtype is np.int8 else grouped_floats(t)),
    Ref("aclnnTransposeBatchMatMul", transposed, ulps=16, cases=transposed_products, **TAME),
]  # fmt: skip
