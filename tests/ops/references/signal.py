"""The references of the signal family."""

import numpy as np

from .common import TAME
from .ref import Ref


def stft(x, window, size, hop, length, is_normalised, is_onesided, gives_complex):
    left = (size - length) // 2
    window = np.pad(np.ones(length) if window is None else window, (left, size - length - left))
    frames = np.lib.stride_tricks.sliding_window_view(x, size, -1)[..., ::hop, :] * window
    spectra = np.fft.fft(frames, norm="ortho" if is_normalised else None).swapaxes(-1, -2)
    spectra = spectra[..., : size // 2 + 1, :] if is_onesided else spectra
    return spectra if gives_complex else np.stack([spectra.real, spectra.imag], -1)


def signals(t):
    is_real = np.dtype(t.dtype).kind != "c"
    return [
        (t(2, 300), t(64), 64, 16, 64, False, is_real, True),
        (t(90), t(11), 30, 7, 11, True, False, False),
        (t(3, 101), None, 97, 2, 50, True, is_real, True),
        (t(2, 700), t(300), 3 * 101, 150, 300, True, is_real, True),
        (t(300), None, 257, 9, 257, False, False, False),
    ]


REFERENCES = [
    Ref("aclnnComplex", lambda re, im: re + 1j * im, skips=("FLOAT16",), cases=lambda t: [(t(5, 70), t(70))], **TAME),
    Ref("aclnnPolar", lambda size, angle: size * np.exp(1j * angle), ulps=4,
        cases=lambda t: [(t(5, 70), t(70))], **TAME),
    Ref("aclnnAngleV2", lambda x: np.angle(x + 0), ulps=3, gives="real"),
    Ref("aclStft", stft, ulps=16, cases=signals, **TAME),
]  # fmt: skip
