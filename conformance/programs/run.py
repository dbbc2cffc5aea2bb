"""Runs packaged OpenCL programs on Clift and its peers, and prints each job's wall time, peak memory and figure.

It fails if a job fails on Clift. A peer's failure is only shown.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
import venv
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from catalogue import PROGRAMS, Job, Program, python

# Clift goes on with slower code when its optimiser fails, and only logs it.
SILENT_FALLBACK = "stays unoptimised"
NAME_WIDTH, CELL_WIDTH = 28, 40


@dataclass
class Implementation:
    name: str
    settings: dict[str, str]
    is_ours: bool


def as_icd(folder: Path, name: str, library: Path) -> dict[str, str]:
    vendors = folder / "vendors" / name
    vendors.mkdir(parents=True, exist_ok=True)
    (vendors / "OpenCL.icd").write_text(f"{library}\n")
    return {"OCL_ICD_VENDORS": str(vendors)}


def clift(folder: Path, library: Path) -> list[Implementation]:
    log = {"CLIFT_LOG": os.environ.get("CLIFT_LOG", "warn")}
    links = folder / "drop-in"
    links.mkdir(exist_ok=True)
    for name in ["libOpenCL.so", "libOpenCL.so.1"]:
        (links / name).unlink(missing_ok=True)
        (links / name).symlink_to(library)
    # PyOpenCL carries a loader of its own, so the drop-in is registered as an ICD as well.
    icd = as_icd(folder, "clift", library) | log
    return [Implementation("clift", icd, True), Implementation("drop-in", icd | {"LD_LIBRARY_PATH": str(links)}, True)]


def peer(folder: Path, description: str) -> Implementation:
    name, _, path = description.partition("=")
    # A peer fails to load after the system's older copies of these, so its own come first.
    newer = [parent / file for parent in Path(path).parents[:2] for file in ["libstdc++.so.6", "libtbb.so.12"]]
    preload = {"LD_PRELOAD": ":".join(str(file) for file in newer if file.exists())}
    return Implementation(name, as_icd(folder, name, Path(path)) | preload, False)


def install(folder: Path, program: Program) -> None:
    if not program.pypi:
        return
    if not Path(python(folder)).exists():
        venv.create(folder / "venv", with_pip=True)
    pip = [python(folder), "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", *program.pypi], check=True)
    if program.source and not (unpacked := folder / program.source.replace("==", "-")).exists():
        package = program.source.partition("==")[0]
        subprocess.run(
            [*pip, "download", "--no-deps", "--no-binary", package, "-d", folder, program.source], check=True
        )
        shutil.unpack_archive(f"{unpacked}.tar.gz", folder)


def run(job: Job, settings: dict[str, str], home: str, log: Path, limit: int) -> tuple[bool, str]:
    """Whether the job worked, and its cell of the table."""
    caches = {"XDG_CACHE_HOME": home, "XDG_DATA_HOME": home}
    with log.open("wb") as sink:
        start = time.monotonic()
        process = subprocess.Popen(
            ["timeout", "--kill-after=5", str(limit), *job.command],
            env=os.environ | caches | settings | job.settings,
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=sink,
            stderr=sink,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
    output = log.read_text(errors="replace")
    figure = re.search(job.figure or "", output)
    is_forbidden = SILENT_FALLBACK in output or (job.forbidden and re.search(job.forbidden, output))
    if process.returncode not in (0, job.status) or is_forbidden or not figure or not re.search(job.wanted, output):
        return False, f"{seconds:6.2f} s {'TIMED OUT' if seconds >= limit else 'FAILED'}"
    return True, f"{seconds:6.2f} s {usage.ru_maxrss >> 10:5} MiB  {' '.join(figure.groups())}"


def print_row(name: str, cells: list[str]) -> None:
    print((name.ljust(NAME_WIDTH) + " ".join(cell.ljust(CELL_WIDTH) for cell in cells)).rstrip(), flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/programs", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PROGRAM[/JOB]", help=f"default: all of {', '.join(PROGRAMS)}")
    parser.add_argument("--on", metavar="NAME,...", help="clift, drop-in or a peer; default: all")
    parser.add_argument("--timeout", type=int, default=1800, metavar="SECONDS", help="for each job")
    # scripts/programs passes these.
    parser.add_argument("--folder", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--clift", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--peer", action="append", default=[], help=argparse.SUPPRESS)
    parser.add_argument("--print-packages", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def require_known(kind: str, names: list[str], known: list[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"There is no {kind} called {unknown[0]}. Choose from: {', '.join(known)}")


def main() -> None:
    arguments = parse_arguments()
    names = arguments.names or list(PROGRAMS)
    chosen = list(dict.fromkeys(name.partition("/")[0] for name in names))
    require_known("program", chosen, list(PROGRAMS))
    if arguments.print_packages:
        print(*(package for name in chosen for package in PROGRAMS[name].debian))
        return

    folder, logs = arguments.folder, arguments.folder / "logs"
    logs.mkdir(parents=True, exist_ok=True)
    implementations = clift(folder, arguments.clift.resolve()) + [peer(folder, text) for text in arguments.peer]
    if arguments.on:
        require_known("implementation", arguments.on.split(","), [each.name for each in implementations])
        implementations = [each for each in implementations if each.name in arguments.on.split(",")]
    for name in chosen:
        install(folder, PROGRAMS[name])
    jobs = {name: list(PROGRAMS[name].jobs(folder)) for name in chosen}
    require_known("job", names, chosen + [f"{name}/{job.name}" for name in chosen for job in jobs[name]])

    print_row("", [f"  {each.name}" for each in implementations])
    failures = []
    for name in chosen:
        with TemporaryDirectory() as homes:
            for job in (job for job in jobs[name] if name in names or f"{name}/{job.name}" in names):
                cells = []
                for each in implementations:
                    home, log = Path(homes, each.name), logs / f"{name}-{job.name}-{each.name}.log"
                    home.mkdir(exist_ok=True)
                    worked, cell = run(job, each.settings, str(home), log, arguments.timeout)
                    cells.append(cell)
                    if each.is_ours and not worked:
                        failures.append(f"Failed: see {log}")
                print_row(f"{name}/{job.name}", cells)
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
