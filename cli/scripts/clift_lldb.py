"""The `clift` commands for lldb. `clift debug --lldb` loads this file; elsewhere, `command script import` it."""

from __future__ import annotations

import os
import re
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import lldb

# The names that Clift gives to the threads of work-items.
ITEM_THREAD = re.compile(r"(item |local )?\d+(,\d+)*")
GLOBAL_ID = [f"__ocl_dbg_gid{dimension}" for dimension in range(3)]


class Refusal(Exception):
    """A message for the user."""


def source_frames(thread: lldb.SBThread) -> Iterator[lldb.SBFrame]:
    """The thread's frames of OpenCL C, innermost first. A work-item that has not started has none."""
    return (frame for frame in thread if frame.FindVariable(GLOBAL_ID[0]).IsValid())


def padded(identity: str) -> str:
    return identity + ",0" * (2 - identity.count(","))


def work_items(process: lldb.SBProcess) -> Iterator[tuple[str, lldb.SBThread, lldb.SBFrame | None]]:
    """The global id, thread and frame of each work-item of the running group."""
    group = [thread for thread in process if ITEM_THREAD.fullmatch(thread.name or "")]
    if not group and not any(source_frames(process.selected_thread)):
        raise Refusal("No kernel is running. `clift step` goes to the next one.")
    for thread in group or [process.selected_thread]:
        frame = next(source_frames(thread), None)
        if frame is None:
            yield padded(thread.name.removeprefix("item ")), thread, None
        else:
            yield ",".join(str(frame.FindVariable(name).unsigned) for name in GLOBAL_ID), thread, frame


def place(frame: lldb.SBFrame | None) -> str:
    if frame is None:
        return "not started"
    line = frame.line_entry
    return f"{frame.name} at {line.file.basename}:{line.line}" if line.line else str(frame.name)


@contextmanager
def waiting(debugger: lldb.SBDebugger) -> Iterator[None]:
    """Makes commands that resume the process return only once it has stopped again."""
    was_async = debugger.GetAsync()
    debugger.SetAsync(False)
    try:
        yield
    finally:
        debugger.SetAsync(was_async)


def execute(target: lldb.SBTarget, command: str) -> str:
    debugger, result = target.GetDebugger(), lldb.SBCommandReturnObject()
    with waiting(debugger):
        debugger.GetCommandInterpreter().HandleCommand(command, result)
    if not result.Succeeded():
        raise Refusal(result.GetError().removeprefix("error: "))
    return str(result.GetOutput())


def step(target: lldb.SBTarget, _: str) -> str:
    """Run to the first statement of the next kernel that starts. Usage: clift step"""
    stop = target.BreakpointCreateByName("clift_kernel")
    try:
        return execute(target, "process continue" if target.process.is_alive else "process launch")
    finally:
        target.BreakpointDelete(stop.id)


def next_line(target: lldb.SBTarget, count: str) -> str:
    """Like `next`, but no other work-item stops at a breakpoint on the way. Usage: clift next [COUNT]"""
    narrowed = [stop for stop in target.breakpoint_iter() if stop.GetThreadID() == lldb.LLDB_INVALID_THREAD_ID]
    for stop in narrowed:
        stop.SetThreadID(target.process.selected_thread.id)
    try:
        return execute(target, f"thread step-over --run-mode all-threads --count {count or 1}")
    finally:
        for stop in narrowed:
            stop.SetThreadID(lldb.LLDB_INVALID_THREAD_ID)


def items(target: lldb.SBTarget, _: str) -> str:
    """List the work-items of the running group, and where each one is. Usage: clift items"""
    current = target.process.selected_thread.id
    return "\n".join(
        f"{'*' if thread.id == current else ' '} ({identity}) {place(frame)}"
        for identity, thread, frame in work_items(target.process)
    )


def item(target: lldb.SBTarget, wanted: str) -> str:
    """Switch to the work-item of the running group that has this global id. Usage: clift item X[,Y[,Z]]"""
    for identity, thread, frame in work_items(target.process):
        if identity == padded(wanted.replace(" ", "")):
            target.process.SetSelectedThread(thread)
            if frame is not None:
                thread.SetSelectedFrame(frame.idx)
            return f"({identity}) {place(frame)}"
    raise Refusal(f"The running group has no work-item ({wanted}). `clift items` lists them.")


def print_all(target: lldb.SBTarget, expression: str) -> str:
    """Print an expression in each work-item of the running group. Usage: clift print EXPRESSION"""
    function = target.process.selected_thread.GetSelectedFrame().name
    lines = []
    for identity, thread, frame in work_items(target.process):
        shown = "<not started>"
        if frame is not None:
            same = (f for f in source_frames(thread) if f.name in (function, f"unfocused_{function}"))
            value = next(same, frame).EvaluateExpression(expression)
            shown = f"<{str(value.error).strip()}>" if value.error.fail else str(value).partition(" = ")[2]
        lines.append(f"({identity}) {shown}")
    return "\n".join(lines)


ACTIONS: dict[str, Callable[[lldb.SBTarget, str], str]] = {
    "step": step,
    "next": next_line,
    "items": items,
    "item": item,
    "print": print_all,
}
HELP = "Commands for OpenCL kernels that run on Clift.\n" + "\n".join(f"  {a.__doc__}" for a in ACTIONS.values())


class Command:
    def __init__(self, debugger: lldb.SBDebugger, session: dict[str, object]) -> None:
        pass

    def get_short_help(self) -> str:
        return HELP

    def __call__(
        self, debugger: lldb.SBDebugger, line: str, context: lldb.SBExecutionContext, result: lldb.SBCommandReturnObject
    ) -> None:
        name, _, argument = line.strip().partition(" ")
        try:
            result.AppendMessage(ACTIONS[name](context.target, argument).rstrip() if name in ACTIONS else HELP)
        except Refusal as refusal:
            result.SetError(str(refusal))


class ShowFinding:
    """A check stops inside Clift, and what matters is the line that it was called from."""

    def __init__(self, target: lldb.SBTarget, arguments: lldb.SBStructuredData, session: dict[str, object]) -> None:
        pass

    def handle_stop(self, context: lldb.SBExecutionContext, _: lldb.SBStream) -> bool:
        thread = context.thread
        if thread.stop_reason == lldb.eStopReasonSignal and thread.GetStopReasonDataAtIndex(0) == signal.SIGTRAP:
            frame = next(source_frames(thread), None)
            if frame is not None:
                thread.SetSelectedFrame(frame.idx)
        return True


def __lldb_init_module(debugger: lldb.SBDebugger, session: dict[str, object]) -> None:
    debugger.HandleCommand(f"command script add --overwrite --class {__name__}.Command clift")
    if os.environ.get("CLIFT_CHECK"):
        debugger.HandleCommand(f"target stop-hook add --script-class {__name__}.ShowFinding")
