"""Fits the polynomials of our elementary functions, and prints coefficients.h. It needs mpmath.

Released results rest on these bits, so this is here to explain them, and to fit those of a new function.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import mpmath as mp

mp.mp.prec = 300


class Fit(NamedTuple):
    name: str
    meaning: str
    function: Callable[[Any], Any]
    interval: tuple[float, float]
    error_bits: dict[str, int]  # for each dtype, the error is below 2 to the minus this


def of_square(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda z: function(mp.sqrt(z))


def scaled_erfc(u: Any) -> Any:
    x = 2 * (1 - u) / (1 + u)
    return mp.erfc(x) * mp.exp(x * x) * (2 + x) / 2


TINY = 1e-30  # stands for 0, where the quotients have only a limit

FITS = [
    Fit("EXP", "exp(r) = 1 + r + r^2 P(r), for |r| <= ln(2) / 2",
        lambda r: (mp.expm1(r + TINY) - r - TINY) / (r + TINY) ** 2, (-0.347, 0.347), {"FLOAT": 25, "DOUBLE": 55}),
    Fit("LOG", "2 atanh(s) = 2 s + s^3 P(s^2), for |s| <= 3 - 2 sqrt(2)",
        of_square(lambda s: 2 * (mp.atanh(s) - s) / s**3), (TINY, 0.02944), {"FLOAT": 22, "DOUBLE": 55}),
    Fit("TANH", "tanh(x) = x + x^3 P(x^2), for |x| <= 5 / 8",
        of_square(lambda x: (mp.tanh(x) - x) / x**3), (TINY, 0.390625), {"FLOAT": 24, "DOUBLE": 54}),
    Fit("ERF", "erf(x) = x + x P(x^2), for |x| <= 1",
        of_square(lambda x: mp.erf(x) / x - 1), (TINY, 1), {"FLOAT": 26, "DOUBLE": 55}),
    Fit("ERFC", "erfc(x) = exp(-x^2) t P(2 t - 1), where t = 2 / (2 + x), for x from 0 to 28",
        scaled_erfc, (-0.867, 1), {"FLOAT": 25, "DOUBLE": 54}),
    Fit("SIN", "sin(r) = r + r^3 P(r^2), for |r| <= pi / 4",
        of_square(lambda r: (mp.sin(r) - r) / r**3), (TINY, 0.62), {"DOUBLE": 55}),
    Fit("WIDE_SIN", "sin(r) = r + r^3 P(r^2), for |r| <= pi / 2, well enough to round most values to FLOAT",
        of_square(lambda r: (mp.sin(r) - r) / r**3), (TINY, 2.468), {"DOUBLE": 40}),
    Fit("COS", "cos(r) = 1 + r^2 P(r^2), for |r| <= pi / 4",
        of_square(lambda r: (mp.cos(r) - 1) / r**2), (TINY, 0.62), {"DOUBLE": 55}),
    Fit("ATAN", "atan(t) = t + t^3 P(t^2), for |t| <= tan(pi / 8)",
        of_square(lambda t: (mp.atan(t) - t) / t**3), (TINY, 0.1716), {"DOUBLE": 54}),
]  # fmt: skip


def shortest_polynomial(fit: Fit, dtype: str) -> list[str]:
    for terms in range(2, 40):
        coefficients, error = mp.chebyfit(fit.function, fit.interval, terms, error=True)
        if error < 2.0 ** -fit.error_bits[dtype]:
            break
    with mp.workprec(24 if dtype == "FLOAT" else 53):
        rounded = [float(+coefficient).hex().split("p") for coefficient in coefficients]
    return [f"{digits.rstrip('0')}p{exponent}" for digits, exponent in rounded]


def two_over_pi() -> list[str]:
    words = 40
    with mp.workprec(32 * words + 64):
        bits = int(mp.ldexp(2 / mp.pi, 32 * (words - 2)))
    return [f"0x{bits >> 32 * place & 0xFFFFFFFF:08X}" for place in reversed(range(words))]


def main() -> None:
    print("/* The polynomials of the elementary functions, highest power first, as fit.py prints them. */")
    print("#pragma once\n\n#include <stdint.h>")
    for fit in FITS:
        print(f"\n/* {fit.meaning} */")
        for dtype in fit.error_bits:
            print(f"static const double {fit.name}_{dtype}[] = {{{', '.join(shortest_polynomial(fit, dtype))}}};")
    print("\n/* The bits of 2 / pi, after 64 zeros that stand before the point. */")
    print(f"static const uint32_t TWO_OVER_PI[] = {{{', '.join(two_over_pi())}}};")


if __name__ == "__main__":
    main()
