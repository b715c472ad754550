"""The references of sampling on a grid, as a weight for each point and pixel."""

import itertools

import numpy as np

from .common import TAME
from .ref import Ref
from .resize import cubic, magnitude, triangle

LINEAR, NEAREST, BICUBIC = range(3)
ZEROS, BORDER, REFLECTION = range(3)


def brought_inside(places, extent, padding, align):
    if padding == REFLECTION:
        low, span = (0, extent - 1) if align else (-0.5, extent)
        shifted = places - low - 2 * span * np.floor((places.real - low) / (2 * span))
        places = low + span - magnitude(shifted - span)
    if padding == ZEROS:
        return places
    return np.where(places.real <= 0, 0, np.where(places.real >= extent - 1, extent - 1, places))


def axis_weights(coordinates, extent, mode, padding, align):
    """The weight of each position of one axis, for each point."""
    places = (coordinates + 1) / 2 * (extent - 1) if align else ((coordinates + 1) * extent - 1) / 2
    if mode == BICUBIC:
        taps = np.floor(places.real)[..., None] + np.arange(-1, 3)
        hits = brought_inside(taps, extent, padding, align)[..., None] == np.arange(extent)
        return (cubic(places[..., None] - taps)[..., None] * hits).sum(-2)
    places = brought_inside(places, extent, padding, align)[..., None]
    return triangle(places - np.arange(extent)) if mode == LINEAR else np.rint(places.real) == np.arange(extent)


def point_weights(shape, grid, *how):
    """Of shape (batch, points, pixels). A grid's coordinates begin with the last axis."""
    points, weights = grid.reshape(len(grid), -1, grid.shape[-1]), np.ones(1)
    for axis, extent in enumerate(shape[2:]):
        own = axis_weights(points[..., -1 - axis], extent, *how)
        weights = (weights[..., None] * own[..., None, :]).reshape(*points.shape[:2], -1)
    return weights


def sample(x, grid, *how):
    out = x.reshape(*x.shape[:2], -1) @ point_weights(x.shape, grid, *how).swapaxes(1, 2)
    return out.reshape(*x.shape[:2], *grid.shape[1:-1])


def sample_gradients(grad, x, grid, *rest):
    """A tiny imaginary step gives a derivative without the cancellation of a difference."""
    how, tiny = rest[:-1], 1e-30
    dx = grad.reshape(*x.shape[:2], -1) @ point_weights(x.shape, grid, *how)
    slopes = [sample(x, grid + 1j * tiny * unit, *how).imag / tiny for unit in np.eye(grid.shape[-1])]
    return dx.reshape(x.shape), np.stack([(grad * slope).sum(1) for slope in slopes], -1)


def samplings(axes):
    def cases(t):
        """Odd multiples of 1/64 are exact in every dtype, and stay clear of the kinks."""
        grid = ((2 * t.index(100, 2, *(2, 5, 7)[-axes:], axes) - 99) / 64).astype(t.dtype)
        ways = itertools.product(range(3 if axes == 2 else 2), range(3), (False, True))
        return [(t(2, 3, *(3, 4, 6)[-axes:]), grid, *how) for how in ways]

    return cases


def with_gradients(axes):
    return lambda t: [(t(2, 3, *case[1].shape[1:-1]), *case, [True, True]) for case in samplings(axes)(t)]


def affine_grid(theta, size, align):
    lines = [np.linspace(-1, 1, n) * (1 if align else (n - 1) / n) if n > 1 else np.zeros(1) for n in size[2:]]
    places = np.stack([*np.meshgrid(*lines, indexing="ij")[::-1], np.ones(size[2:])], -1)
    return np.einsum("...k,nak->n...a", places, theta)


REFERENCES = [
    Ref("aclnnAffineGrid", affine_grid, ulps=8, **TAME,
        cases=lambda t: [(t(2, axes, axes + 1), [2, 3, *(1, 5, 9)[-axes:]], align) for axes in (2, 3)
                         for align in (False, True)]),
    *(Ref(f"aclnnGridSampler{axes}D", sample, ulps=16, cases=samplings(axes), **TAME) for axes in (2, 3)),
    *(Ref(f"aclnnGridSampler{axes}DBackward", sample_gradients, ulps=32, cases=with_gradients(axes), **TAME)
        for axes in (2, 3)),
]  # fmt: skip
