"""Calls OpenCV's functions on UMats and on plain arrays, and compares the results.

OpenCV computes on the CPU when a kernel fails to build, so the caller must also look for build logs in the output.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np


@dataclass
class Case:
    name: str
    call: Callable[..., Any]
    # OpenCV's two paths round differently: a relative error for floats, and steps for integers.
    tolerance: float = 1e-4
    steps: int = 1
    # The share of values that may differ by more, where a rounding flips a decision.
    outliers: float = 0.0


def function(name: str, *arguments: Any, inputs: int = 1, **limits: Any) -> Case:
    """The case that passes one or two images and then `arguments`."""
    label = " ".join([name, *(str(argument) for argument in arguments if not isinstance(argument, np.ndarray))])
    return Case(label, lambda *images: getattr(cv2, name)(*images[:inputs], *arguments), **limits)


def any_type() -> Iterator[Case]:
    for name in ["add", "subtract", "absdiff", "multiply", "min", "max", "bitwise_and", "bitwise_xor"]:
        yield function(name, inputs=2)
    for name in ["transpose", "pyrDown", "pyrUp", "sumElems", "mean", "meanStdDev", "split", "convertScaleAbs"]:
        yield function(name)
    yield Case("addWeighted", lambda a, b: cv2.addWeighted(a, 0.3, b, 0.6, 4))
    yield Case("merge", lambda a, b: cv2.merge(list(cv2.split(a))[::-1]))
    yield function("compare", cv2.CMP_LT, inputs=2)
    yield function("inRange", (40,) * 4, (190,) * 4)
    yield function("flip", -1)
    yield function("repeat", 2, 3)
    yield function("copyMakeBorder", 3, 4, 5, 6, cv2.BORDER_REFLECT)
    yield function("threshold", 100, 200, cv2.THRESH_TRUNC)
    for norm in [cv2.NORM_L1, cv2.NORM_L2, cv2.NORM_INF]:
        yield function("norm", norm)
    for axis in [0, 1]:
        yield function("reduce", axis, cv2.REDUCE_SUM, None, cv2.CV_32F)
    for size in [3, 5]:
        yield function("medianBlur", size)
    for size in [3, 5, 11]:
        yield function("blur", (size, size))
        yield function("GaussianBlur", (size, size), 1.5, steps=3)
        yield function("erode", np.ones((size, size), np.uint8))
    yield function("morphologyEx", cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    yield function("filter2D", -1, np.arange(25, dtype=np.float32).reshape(5, 5) / 300)
    yield function("Sobel", cv2.CV_32F, 1, 0)
    yield function("Scharr", cv2.CV_32F, 0, 1)
    yield function("Laplacian", cv2.CV_32F, None, 5)
    yield function("sqrBoxFilter", cv2.CV_32F, (5, 5))
    for mode in [cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_AREA]:
        yield function("resize", (120, 80), None, 0, 0, mode, tolerance=1e-3)
    turn = cv2.getRotationMatrix2D((100, 80), 20, 1.1)
    for mode in [cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC]:
        limits: dict[str, Any] = {"tolerance": 1e-2, "steps": 2, "outliers": 0.02}
        yield function("warpAffine", turn, (200, 160), None, mode, **limits)
        yield function("warpPerspective", np.vstack([turn, [1e-4, 2e-4, 1]]), (200, 160), None, mode, **limits)


def grey_bytes() -> Iterator[Case]:
    for name in ["equalizeHist", "integral", "integral2", "countNonZero", "minMaxLoc"]:
        yield function(name)
    yield function("LUT", np.arange(256, dtype=np.uint8)[::-1].copy())
    yield function("Canny", 20, 60, outliers=0.01)
    yield function("bilateralFilter", 5, 30, 3)
    yield function("cornerHarris", 3, 3, 0.04, tolerance=1e-3)
    yield function("cornerMinEigenVal", 3, tolerance=1e-3)
    yield function("fastNlMeansDenoising", None, 5, 3, 7)
    yield function("normalize", None, 0, 100, cv2.NORM_MINMAX)
    yield function("calcOpticalFlowFarneback", None, 0.5, 2, 9, 2, 5, 1.1, 0, inputs=2, tolerance=0.05, outliers=0.05)
    yield Case("calcHist", lambda a, b: cv2.calcHist([a], [0], None, [256], [0, 256]))
    yield Case("CLAHE", lambda a, b: cv2.createCLAHE().apply(a))
    yield Case("moments", lambda a, b: tuple(cv2.moments(a)[key] for key in ["m00", "m10", "m11", "m03"]))
    yield Case("FAST", lambda a, b: sorted(point.pt for point in cv2.FastFeatureDetector_create(12).detect(a)))
    yield Case("StereoBM", lambda a, b: cv2.StereoBM_create(16, 9).compute(a, b), steps=16, outliers=0.1)
    yield Case("MOG2", lambda a, b: foreground(cv2.createBackgroundSubtractorMOG2(), a, b), outliers=0.01)


def foreground(subtractor: Any, background: Any, frame: Any) -> Any:
    for _ in range(5):
        subtractor.apply(background)
    return subtractor.apply(frame)


def colour_bytes() -> Iterator[Case]:
    for space in ["GRAY", "RGBA", "HSV", "HLS", "YCrCb", "YUV", "XYZ", "Lab", "Luv"]:
        yield function("cvtColor", getattr(cv2, f"COLOR_BGR2{space}"), steps=2, outliers=0.002)
    for space in ["HSV", "YCrCb", "Lab"]:
        yield function("cvtColor", getattr(cv2, f"COLOR_{space}2BGR"), steps=2, outliers=0.002)


def grey_floats() -> Iterator[Case]:
    for name in ["sqrt", "log", "minMaxLoc"]:
        yield function(name)
    for name in ["divide", "magnitude", "phase", "polarToCart"]:
        yield function(name, inputs=2, tolerance=1e-3)
    yield function("cartToPolar", inputs=2, tolerance=1e-2)
    yield function("pow", 1.7)
    yield function("dft", None, cv2.DFT_COMPLEX_OUTPUT)
    yield function("gemm", 0.5, None, 0, None, cv2.GEMM_2_T, inputs=2)
    yield Case("exp", lambda a, b: cv2.exp(cv2.multiply(a, 0.01)))
    yield Case("scaleAdd", lambda a, b: cv2.scaleAdd(a, 0.25, b))


def templates() -> Iterator[Case]:
    for side in [7, 24]:
        for method in [cv2.TM_SQDIFF, cv2.TM_CCORR_NORMED]:
            yield function("matchTemplate", picture(3, 1, np.float32)[:side, :side].copy(), method, tolerance=1e-2)


def picture(seed: int, channels: int, depth: type) -> Any:
    """Smooth shapes with a little noise. Each seed shifts the same scene."""
    scene = cv2.resize(np.random.default_rng(0).uniform(10, 235, (20, 27, channels)), (270, 180))
    noise = np.random.default_rng(seed).uniform(0, 12, scene.shape)
    return (np.roll(scene, -seed, axis=1) + noise).astype(depth)


def values(result: Any) -> list[Any]:
    if isinstance(result, (tuple, list)):
        return [array for part in result for array in values(part)]
    return [np.atleast_1d(result.get() if isinstance(result, cv2.UMat) else result)]


def difference(case: Case, images: list[Any]) -> str | None:
    cv2.ocl.setUseOpenCL(False)
    wanted = values(case.call(*images))
    cv2.ocl.setUseOpenCL(True)
    found = values(case.call(*map(cv2.UMat, images)))
    if [array.shape for array in wanted] != [array.shape for array in found]:
        return "the shapes differ"
    for ours, theirs in zip(found, wanted, strict=True):
        limit = case.tolerance * np.abs(theirs).max() if theirs.dtype.kind == "f" else case.steps
        error = np.abs(ours.astype(np.float64) - theirs)
        if (share := np.mean(~(error <= limit))) > case.outliers:
            return f"{share:.2%} of the values differ, by up to {error.max():g}"
    return None


def main() -> None:
    if not cv2.ocl.useOpenCL():
        sys.exit("OpenCV found no OpenCL device")
    outcomes = []
    for depth, channels, cases in [
        (np.uint8, 1, [*any_type(), *grey_bytes()]),
        (np.uint8, 3, [*any_type(), *colour_bytes()]),
        (np.uint16, 4, [*any_type()]),
        (np.float32, 1, [*any_type(), *grey_floats(), *templates()]),
        (np.float64, 1, [*grey_floats()]),
    ]:
        images = [picture(seed, channels, depth) for seed in [1, 2]]
        for case in cases:
            fault = difference(case, images)
            print(f"{case.name}, {depth.__name__} x {channels}: {fault or 'ok'}", flush=True)
            outcomes.append(fault is None)
    print(f"{sum(outcomes)} of {len(outcomes)} match")
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
