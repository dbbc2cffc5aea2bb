"""The `clift` commands for gdb. `clift debug` loads this file; elsewhere, `source` it."""

from __future__ import annotations

import itertools
import os
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gdb
import gdb.xmethod

# The names that Clift gives to the threads of work-items.
ITEM_THREAD = re.compile(r"(item |local )?\d+(,\d+)*")
ACCESSOR = re.compile(r"sycl::_V1::(local_)?accessor<")
BYTE_TYPES = ("uchar", "unsigned char")


def is_ours(objfile: gdb.Objfile | None) -> bool:
    """Whether this is the image of a program's kernels."""
    markers = ("get_work_dim", "unfocused_get_work_dim")
    return objfile is not None and any(objfile.lookup_global_symbol(name) is not None for name in markers)


def frames(frame: gdb.Frame | None) -> Iterator[gdb.Frame]:
    while frame is not None:
        yield frame
        frame = frame.older()


def is_source_frame(frame: gdb.Frame) -> bool:
    function = frame.function()
    return function is not None and is_ours(function.symtab.objfile)


def select_source_frame() -> gdb.Frame | None:
    """Selects this thread's innermost frame of OpenCL C. A work-item that has not started has none."""
    frame = next(filter(is_source_frame, frames(gdb.newest_frame())), None)
    if frame is not None:
        frame.select()
    return frame


def global_id(thread: gdb.InferiorThread, frame: gdb.Frame | None) -> str:
    if frame is None:
        return (thread.name or "").removeprefix("item ")
    return ",".join(str(frame.read_var(f"__ocl_dbg_gid{dimension}")) for dimension in range(3))


def padded(identity: str) -> str:
    return identity + ",0" * (2 - identity.count(","))


@contextmanager
def selection_kept() -> Iterator[None]:
    thread, frame = gdb.selected_thread(), gdb.selected_frame()
    try:
        yield
    finally:
        thread.switch()
        frame.select()


def work_items() -> Iterator[tuple[str, gdb.Frame | None]]:
    """Selects each work-item of the running group in turn, and gives its global id and its frame."""
    threads = sorted(gdb.selected_inferior().threads(), key=lambda thread: thread.num)
    group = [thread for thread in threads if ITEM_THREAD.fullmatch(thread.name or "")]
    if not group and not (threads and any(map(is_source_frame, frames(gdb.newest_frame())))):
        raise gdb.GdbError("No kernel is running. `clift step` goes to the next one.")
    for thread in group or [gdb.selected_thread()]:
        thread.switch()
        frame = select_source_frame()
        yield padded(global_id(thread, frame)), frame


def place(frame: gdb.Frame | None) -> str:
    if frame is None:
        return "not started"
    line = frame.find_sal()
    where = f" at {os.path.basename(line.symtab.filename)}:{line.line}" if line.symtab else ""
    return f"{frame.name()}{where}"


def require_process() -> None:
    if not gdb.selected_inferior().threads():
        raise gdb.GdbError("The program is not being run.")


def step(_: str) -> None:
    """Run to the first statement of the next kernel that starts.
    Usage: clift step"""
    stop = gdb.Breakpoint("clift_kernel", temporary=True)
    try:
        gdb.execute("continue" if gdb.selected_inferior().threads() else "run")
    finally:
        if stop.is_valid():
            stop.delete()


def next_line(count: str) -> None:
    """Like `next`, but no other work-item stops at a breakpoint on the way.
    Usage: clift next [COUNT]"""
    require_process()
    narrowed = [stop for stop in gdb.breakpoints() if stop.thread is None]
    for stop in narrowed:
        stop.thread = gdb.selected_thread().global_num
    try:
        gdb.execute(f"next {count}")
    finally:
        for stop in filter(gdb.Breakpoint.is_valid, narrowed):
            stop.thread = None


def items(_: str) -> None:
    """List the work-items of the running group, and where each one is.
    Usage: clift items"""
    require_process()
    current = gdb.selected_thread().num
    with selection_kept():
        for identity, frame in work_items():
            print(f"{'*' if gdb.selected_thread().num == current else ' '} ({identity}) {place(frame)}")


def item(wanted: str) -> None:
    """Switch to the work-item of the running group that has this global id.
    Usage: clift item X[,Y[,Z]]"""
    require_process()
    with selection_kept():
        found = next((gdb.selected_thread() for at, _ in work_items() if at == padded(wanted.replace(" ", ""))), None)
    if found is None:
        raise gdb.GdbError(f"The running group has no work-item ({wanted}). `clift items` lists them.")
    found.switch()
    if select_source_frame() is None:
        print("This work-item has not started.")
    else:
        gdb.execute("frame")


def print_all(expression: str) -> None:
    """Print an expression in each work-item of the running group.
    Usage: clift print EXPRESSION"""
    require_process()
    with selection_kept():
        function = gdb.selected_frame().name() or ""
        for identity, frame in work_items():
            same = (f for f in frames(frame) if f.name() in (function, f"unfocused_{function}"))
            try:
                if frame is not None:
                    next(same, frame).select()
                shown = str(gdb.parse_and_eval(expression)) if frame else "<not started>"
            except gdb.error as error:
                shown = f"<{error}>"
            print(f"({identity}) {shown}")


def add_command(name: str, action: Any) -> None:
    class Command(gdb.Command):
        __doc__ = re.sub(r"\n +", "\n", action.__doc__)

        def invoke(self, argument: str, from_tty: bool) -> None:
            try:
                action(argument)
            except gdb.error as error:
                raise gdb.GdbError(str(error)) from None

    Command(f"clift {name}", gdb.COMMAND_RUNNING, gdb.COMPLETE_EXPRESSION)


class Prefix(gdb.Command):
    """Commands for OpenCL kernels that run on Clift."""


class RuntimeFrames:
    """Leaves Clift's own frames, between a kernel and the host's code, out of backtraces."""

    name = "clift"
    priority = 100
    enabled = True

    @staticmethod
    def is_runtime(decorated: Any) -> bool:
        frame = decorated.inferior_frame()
        library = gdb.selected_inferior().progspace.solib_name(frame.pc()) or ""
        name = frame.name() or ""
        in_library = os.path.basename(os.path.realpath(library)) == "libclift.so"
        return name.startswith("clift_") or in_library and not re.match("cl[A-Z]", name)

    def filter(self, decorated: Iterator[Any]) -> Iterator[Any]:
        # The innermost frame stays, so that a stop inside Clift is shown where it is.
        yield from itertools.islice(decorated, 1)
        yield from itertools.filterfalse(self.is_runtime, decorated)


class Address:
    def __init__(self, value: gdb.Value) -> None:
        self.value = value

    def to_string(self) -> str:
        return hex(int(self.value))


def byte_pointer(value: gdb.Value) -> Address | None:
    """A kernel's `uchar *` points to data, which gdb would print as a long string."""
    if value.type.code != gdb.TYPE_CODE_PTR or not is_ours(value.type.objfile):
        return None
    return Address(value) if value.type.target().strip_typedefs().unqualified().name in BYTE_TYPES else None


class Subscript(gdb.xmethod.XMethodWorker):
    """`accessor[index]` in a SYCL kernel, worked out without calling into it."""

    def __init__(self, index_type: gdb.Type) -> None:
        self.index_type = index_type

    def get_arg_types(self) -> gdb.Type:
        return self.index_type

    def get_result_type(self, *arguments: gdb.Value) -> gdb.Type:
        return arguments[0]["MData"].type.strip_typedefs().target()

    def __call__(self, *arguments: gdb.Value) -> gdb.Value:
        accessor, index = arguments
        if index.type.strip_typedefs().code != gdb.TYPE_CODE_STRUCT:
            return accessor["MData"][int(index)]
        position, extents = 0, accessor["impl"]["MemRange"]["common_array"]
        for dimension in range(extents.type.range()[1] + 1):
            position = position * int(extents[dimension]) + int(index["common_array"][dimension])
        return accessor["MData"][position]


class Accessors(gdb.xmethod.XMethodMatcher):
    def match(self, class_type: gdb.Type, method_name: str) -> list[gdb.xmethod.XMethodWorker]:
        if method_name != "operator[]" or not ACCESSOR.match(class_type.name or "") or not is_ours(class_type.objfile):
            return []
        owner = class_type if "impl" in class_type else class_type.fields()[0].type
        assert owner is not None
        offset = gdb.Value(bytes(owner.sizeof), owner)["impl"]["Offset"]
        is_linear = offset.type.sizeof == offset["common_array"][0].type.sizeof
        return [Subscript(offset.type), *([Subscript(gdb.lookup_type("long"))] if is_linear else [])]


def show_finding(_: gdb.StopEvent) -> None:
    """A check stops inside Clift, and what matters is the line that it was called from."""
    try:
        cause = gdb.parse_and_eval("$_siginfo")
        # Breakpoints and steps are traps too, but with positive codes, since the kernel sends them.
        is_raised = int(cause["si_signo"]) == signal.SIGTRAP and int(cause["si_code"]) < 0
    except gdb.error:
        return
    if is_raised and select_source_frame() is not None:
        gdb.execute("frame")


gdb.events.stop.connect(show_finding)
Prefix("clift", gdb.COMMAND_RUNNING, prefix=True)
for command in [("step", step), ("next", next_line), ("items", items), ("item", item), ("print", print_all)]:
    add_command(*command)
gdb.frame_filters[RuntimeFrames.name] = RuntimeFrames()
gdb.pretty_printers.append(byte_pointer)
gdb.xmethod.register_xmethod_matcher(None, Accessors("clift"), replace=True)
# Kernels are loaded when the host builds them, and each work-item may be a thread.
gdb.execute("set breakpoint pending on")
gdb.execute("set print thread-events off")
