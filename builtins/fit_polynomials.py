#!/usr/bin/env python3
"""Writes library/polynomials.txt, the coefficients that the maths built-ins use. Needs mpmath.

Each polynomial is a weighted minimax fit by the Remez exchange, of the lowest degree that meets its budget of error.
The error that the file states is that with the coefficients rounded to the type.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.prec = 160
Real: TypeAlias = mp.mpf
Function = Callable[[Real], Real]
PRECISION = {"float": 24, "double": 53}
GRID_POINTS = 300


@dataclass
class Fit:
    """Approximates `target` on `interval`. An error in it, times `weight`, is the relative error of the built-in."""

    name: str
    meaning: str
    target: Function
    weight: Function
    interval: tuple[Real, Real]
    budget: float
    """In units of 2^-precision, which is between half a ULP and one."""
    types: tuple[str, ...] = ("float", "double")
    leading: tuple[int, ...] = ()
    """The first coefficients, where they must be exact."""


Sample = tuple[Real, Real, Real]


def sample(fit: Fit) -> list[Sample]:
    """Chebyshev nodes, which miss the removable singularities at 0."""
    low, high = fit.interval
    angles = ((index + Real(0.5)) * mp.pi / GRID_POINTS for index in range(GRID_POINTS))
    points = ((low + high) / 2 - (high - low) / 2 * mp.cos(angle) for angle in angles)
    return [(x, fit.target(x), abs(fit.weight(x))) for x in points]


def errors(samples: list[Sample], coefficients: list[Real]) -> list[Real]:
    return [(mp.polyval(coefficients[::-1], x) - y) * weight for x, y, weight in samples]


def remez(samples: list[Sample], fixed: list[Real], free: int) -> list[Real]:
    """The best polynomial that starts with `fixed` and has `free` more coefficients."""
    shift = len(fixed)
    rest = [(x, (y - mp.polyval(fixed[::-1] or [0], x)) / x**shift, w * abs(x) ** shift) for x, y, w in samples]
    reference = [(2 * index + 1) * len(rest) // (2 * free + 3) for index in range(free + 1)]
    for _ in range(20):
        rows = [[rest[at][0] ** k for k in range(free)] + [(-1) ** i / rest[at][2]] for i, at in enumerate(reference)]
        coefficients = list(mp.lu_solve(rows, [rest[at][1] for at in reference]))[:free]
        peaks = alternating_peaks(errors(rest, coefficients), free + 1)
        if peaks == reference or len(peaks) <= free:
            break
        reference = peaks
    return fixed + coefficients


def alternating_peaks(values: list[Real], count: int) -> list[int]:
    peaks = [0]
    for index, value in enumerate(values):
        if (value > 0) != (values[peaks[-1]] > 0):
            peaks.append(index)
        elif abs(value) > abs(values[peaks[-1]]):
            peaks[-1] = index
    while len(peaks) > count:
        peaks.pop(0 if abs(values[peaks[0]]) < abs(values[peaks[-1]]) else -1)
    return peaks


def solve(fit: Fit, precision: int) -> tuple[list[Real], Real]:
    samples, leading = sample(fit), [Real(value) for value in fit.leading]

    def worst(coefficients: list[Real]) -> Real:
        return max(map(abs, errors(samples, coefficients))) * 2**precision

    free = next(count for count in range(2, 40) if worst(remez(samples, leading, count)) <= fit.budget)
    rounded = [mp.fadd(exact, 0, prec=precision) for exact in remez(samples, leading, free)]
    # Fit again after each rounding, to make up for it. The exchange cannot do that on an interval around zero.
    for kept in range(len(leading) + 1, len(rounded)) if fit.interval[0] >= 0 else ():
        rounded = [mp.fadd(exact, 0, prec=precision) for exact in remez(samples, rounded[:kept], len(rounded) - kept)]
    return rounded, worst(rounded)


def odd_tail(name: str, text: str, function: Function, limit: Real, budget: float) -> Fit:
    def target(z: Real) -> Real:
        return (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z

    def weight(z: Real) -> Real:
        return z * mp.sqrt(z) / function(mp.sqrt(z))

    return Fit(name, f"{text}(x) = x + x^3 P(x^2)", target, weight, (Real(0), limit**2), budget)


def even_tail(name: str, text: str, function: Function, limit: Real, budget: float) -> Fit:
    def target(z: Real) -> Real:
        return (function(mp.sqrt(z)) - 1) / z

    interval = (Real(0), limit**2)
    return Fit(name, f"{text}(x) = 1 + x^2 P(x^2)", target, lambda z: z / function(mp.sqrt(z)), interval, budget)


def exponential(name: str, base: Real, budget: float = 1.7) -> Fit:
    limit = Real("0.5002") / mp.log(base, 2)
    return Fit(name, f"{name}(x) = P(x)", lambda x: base**x, lambda x: base**-x, (-limit, limit), budget, leading=(1,))


def erf_fit(kind: str, limit: int) -> Fit:
    def target(t: Real) -> Real:
        x = 3 * t / (1 - t)
        return -mp.log(mp.erfc(x)) / x - x

    def weight(t: Real) -> Real:
        x = 3 * t / (1 - t)
        return x * mp.erfc(x) / mp.erf(x)

    meaning = "erf(x) = -expm1(-x (x + P(x / (x + 3))))"
    return Fit("erf", meaning, target, weight, (Real(0), Real(limit) / (limit + 3)), 6, (kind,))


def erfc_fit(kind: str, limit: int) -> Fit:
    def target(t: Real) -> Real:
        x = 3 * (1 + t) / (1 - t)
        return mp.erfc(x) * mp.exp(x * x) * (x + 3)

    meaning = "erfc(x) = exp(-x^2) P((x - 3) / (x + 3)) / (x + 3)"
    return Fit("erfc", meaning, target, lambda t: 1 / target(t), (Real(-1), Real(limit - 3) / (limit + 3)), 4, (kind,))


def fits() -> list[Fit]:
    # Ranges reach a little past the ideal, since the multiple to subtract comes from a rounded product.
    ln2_half, root2 = mp.ln2 * Real("0.5002"), mp.sqrt(2)
    half_pi, quarter_pi = mp.pi / 2 + Real("0.015"), mp.pi / 4 + Real("0.008")
    ratio_squares = (Real(0), ((root2 - 1) / (root2 + 1)) ** 2)

    def atanh_tail(z: Real) -> Real:
        return 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z

    def power_tail(kind: str, largest_exponent: int) -> Fit:
        meaning = "log2((1 + s) / (1 - s)) = 2 s / ln 2 + s^3 P(s^2)"
        scale = largest_exponent * mp.ln2**2 / 2
        return Fit("pow", meaning, lambda z: atanh_tail(z) / mp.ln2, lambda z: z * scale, ratio_squares, 3, (kind,))

    return [
        exponential("exp", mp.e),
        exponential("exp2", Real(2)),
        exponential("exp10", Real(10), 1),
        Fit(
            "expm1",
            "expm1(x) = x + x^2 P(x)",
            lambda x: (mp.expm1(x) - x) / x**2,
            lambda x: x**2 / mp.expm1(x),
            (-ln2_half, ln2_half),
            0.4,
        ),
        odd_tail("sinh", "sinh", mp.sinh, ln2_half, 0.6),
        even_tail("cosh", "cosh", mp.cosh, ln2_half, 0.6),
        Fit(
            "log",
            "log1p(x) = x + x^2 P(x)",
            lambda x: (mp.log1p(x) - x) / x**2,
            lambda x: x**2 / mp.log1p(x),
            (1 / root2 - 1, root2 - 1),
            0.6,
            ("float",),
        ),
        Fit(
            "log",
            "log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2)",
            atanh_tail,
            lambda z: z / 2,
            ratio_squares,
            0.3,
            ("double",),
        ),
        power_tail("float", 128),
        power_tail("double", 1024),
        *(
            Fit(
                "cbrt",
                "1 / cbrt(x) is near P(x)",
                lambda x: 1 / mp.cbrt(x),
                mp.cbrt,
                (1 / root2, root2),
                budget,
                (kind,),
            )
            for kind, budget in [("float", 2.0**10), ("double", 2.0**42)]
        ),
        odd_tail("sin", "sin", mp.sin, half_pi, 0.5),
        odd_tail("sin_quarter", "sin", mp.sin, quarter_pi, 0.5),
        even_tail("cos_quarter", "cos", mp.cos, quarter_pi, 0.8),
        odd_tail("asin", "asin", mp.asin, Real(0.5), 0.3),
        odd_tail("atan", "atan", mp.atan, Real(1), 1),
        erf_fit("float", 4),
        erf_fit("double", 6),
        erfc_fit("float", 11),
        erfc_fit("double", 28),
        Fit(
            "srgb_decode",
            "x^2.4 = x^2 P(sqrt(x))",
            lambda s: s ** Real("0.8"),
            lambda s: s ** Real("-0.8"),
            (Real("0.3"), Real(1)),
            40,
            ("float",),
        ),
        Fit(
            "srgb_encode",
            "x^(1 / 2.4) = P(sqrt(sqrt(x)))",
            lambda q: q ** (Real(5) / 3),
            lambda _: Real(1),
            (Real("0.236"), Real(1)),
            40,
            ("float",),
        ),
    ]


def literal(value: Real, kind: str) -> str:
    significand, exponent = float(value).hex().split("p")
    return f"{significand.rstrip('0').rstrip('.')}p{int(exponent)}{'f' if kind == 'float' else ''}"


def main() -> None:
    lines = ["# Written by fit_polynomials.py. A row is a name, a type and the coefficients, lowest power first."]
    for fit in fits():
        for kind in fit.types:
            coefficients, error = solve(fit, PRECISION[kind])
            lines.append(f"\n# {fit.meaning}, within {float(error):.2g} x 2^-{PRECISION[kind]}")
            lines.append(" ".join([fit.name, kind, *(literal(value, kind) for value in coefficients)]))
    (Path(__file__).parent / "library" / "polynomials.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
