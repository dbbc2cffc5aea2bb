"""The packaged programs: where each comes from, how to run it, and how to tell that it worked."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
PYOPENCL = "pyopencl==2026.1.5"
# The half-precision parts of these cannot pass; docs/compatibility.md says why.
CLBLAST_WRONG_IN_HALF = {"xamax", "xaxpybatched", "xgemmbatched"}


@dataclass
class Job:
    """One command. The jobs of a program share caches, which start empty."""

    name: str
    command: list[str]
    # Patterns that its output must and must not hold.
    wanted: str = ""
    forbidden: str | None = None
    # A pattern for the figure that it measures, whose groups are shown.
    figure: str | None = None
    # An exit status that is as good as 0.
    status: int = 0
    settings: dict[str, str] = field(default_factory=dict)


@dataclass
class Program:
    # Called after installing, with the folder that holds the virtual environment and the sources.
    jobs: Callable[[Path], Iterator[Job]]
    debian: tuple[str, ...] = ()
    pypi: tuple[str, ...] = ()
    # A PyPI package whose source archive is unpacked into the folder.
    source: str | None = None


def python(folder: Path) -> str:
    return str(folder / "venv/bin/python")


def clinfo(_: Path) -> Iterator[Job]:
    yield Job("all", ["clinfo"], wanted=r"multiple \(kernel\) +\d+", forbidden=r"error -\d+")


def clpeak(_: Path) -> Iterator[Job]:
    def widths(scalar: str) -> str:
        return rf"(?s){scalar} +: (\S+).*{scalar}4 +: (\S+).*{scalar}16 : (\S+)"

    for name, part, figure in [
        ("float", "compute-sp", widths("float")),
        ("double", "compute-dp", widths("double")),
        ("integer", "compute-integer", widths("int")),
        ("bandwidth", "global-bandwidth", widths("float")),
        ("transfers", "transfer-bandwidth", r"enqueueWriteBuffer +: (\S+)"),
        ("latency", "kernel-latency", r"launch latency : (.*)"),
    ]:
        yield Job(name, ["clpeak", "-p", "0", "-d", "0", f"--{part}"], figure=figure)


def hashcat(_: Path) -> Iterator[Job]:
    password = b"test42"
    base = ["hashcat", "-D", "1", "--potfile-disable", "--logfile-disable"]
    # The salt is arbitrary, and the cost is bcrypt's least.
    bcrypt = "$2a$04$CliftCliftCliftCliftCuIiuX2/be6z1mv2/0nxHUoFk/HG.IJFa"
    for name, mode, digest in [
        ("md5-cold", 0, hashlib.md5(password).hexdigest()),
        ("md5-warm", 0, hashlib.md5(password).hexdigest()),
        ("sha256", 1400, hashlib.sha256(password).hexdigest()),
        ("sha512", 1700, hashlib.sha512(password).hexdigest()),
        ("bcrypt", 3200, bcrypt),
    ]:
        command = [*base, "-m", str(mode), "-a", "3", digest, "test?d?d"]
        yield Job(name, command, wanted=re.escape(f"{digest}:{password.decode()}"), forbidden="self-test failed")
    for name, mode in [("md5", 0), ("sha256", 1400), ("sha512", 1700), ("bcrypt", 3200)]:
        yield Job(f"rate-{name}", [*base, "-m", str(mode), "-b"], figure=r"Speed\S+ +(\S+ \w?H/s)")


def pyopencl(folder: Path) -> Iterator[Job]:
    tests = folder / PYOPENCL.replace("==", "-") / "test"
    pytest = [python(folder), "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    summary, device = r"(?m)^(\d+ passed(?:, \d+ skipped)?)", {"PYOPENCL_TEST": "0:0"}
    yield Job("suite", [*pytest, str(tests), "-k", "not test_get_info"], figure=summary, settings=device)
    # The end of this test reads an attribute that PyOpenCL does not have, and only two vendors are let off it.
    excused = device | {"CLIFT_PLATFORM_NAME": "The pocl project"}
    yield Job("get-info", [*pytest, str(tests), "-k", "test_get_info"], figure=summary, settings=excused)


def clblast(_: Path) -> Iterator[Job]:
    yield Job("rate-sgemm", ["/usr/bin/python3", str(HERE / "check_sgemm.py")], figure=r"(\S+ GFLOPS)")
    for test in sorted(Path("/usr/bin").glob("clblast_test_*")):
        name, failure = test.name.removeprefix("clblast_test_"), r"[1-9]\d* test\(s\) failed"
        if name in CLBLAST_WRONG_IN_HALF:
            # Half precision comes last, after the four others.
            others = r"(?s)(\b0 test\(s\) failed.*){4}Starting tests for the \S+'i?H"
            yield Job(name, [str(test)], wanted=others, status=1)
        else:
            yield Job(name, [str(test)], wanted=r"[1-9]\d* test\(s\) passed", forbidden=failure)


def opencv(_: Path) -> Iterator[Job]:
    command = ["/usr/bin/python3", str(HERE / "check_opencv.py")]
    silent_failures = "OpenCL program build log|OpenCL error|CL_[A-Z_]+ \\(-"
    device = {"OPENCV_OPENCL_DEVICE": ":CPU:"}
    yield Job("umat", command, forbidden=silent_failures, figure=r"(\d+ of \d+) match", settings=device)


def tinygrad(folder: Path) -> Iterator[Job]:
    yield Job("network", [python(folder), str(HERE / "check_tinygrad.py")], settings={"DEV": "CL"})


def openmm(folder: Path) -> Iterator[Job]:
    yield Job("water", [python(folder), str(HERE / "check_openmm.py")])


def ffmpeg(_: Path) -> Iterator[Job]:
    yield Job("filters", ["/usr/bin/python3", str(HERE / "check_ffmpeg.py")], figure=r"(\d+ of \d+) work")


def clfft(_: Path) -> Iterator[Job]:
    yield Job("transforms", ["/usr/bin/python3", str(HERE / "check_clfft.py")])


PROGRAMS = {
    "clinfo": Program(clinfo, debian=("clinfo",)),
    "clpeak": Program(clpeak, debian=("clpeak",)),
    "hashcat": Program(hashcat, debian=("hashcat",)),
    "pyopencl": Program(pyopencl, pypi=(PYOPENCL, "pytest", "mako", "scipy"), source=PYOPENCL),
    "clblast": Program(clblast, debian=("clblast-tests", "python3-numpy")),
    "opencv": Program(opencv, debian=("python3-opencv",)),
    "tinygrad": Program(tinygrad, pypi=("tinygrad==0.14.0", "numpy")),
    "openmm": Program(openmm, pypi=("openmm==8.6.1",)),
    "ffmpeg": Program(ffmpeg, debian=("ffmpeg",)),
    "clfft": Program(clfft, debian=("libclfft2", "python3-numpy")),
}
