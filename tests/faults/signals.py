"""Killing and pausing the processes of a stack that a test has started, and no others."""

import os
import signal
from contextlib import contextmanager, suppress

import psutil

from tests.support.stack import eventually


def process_of(stack, name):
    """Waits until the launcher has a live child of that name."""

    def live():
        with suppress(KeyError, psutil.NoSuchProcess):
            process = psutil.Process(stack.pids()[name])
            if process.ppid() == stack.launcher.pid and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None

    return eventually(live)


def kill(stack, name):
    """With its children, such as the gateway's worker. The launcher then restarts it."""
    process = process_of(stack, name)
    os.killpg(process.pid, signal.SIGKILL)
    eventually(lambda: has_ended(process))


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def paused(stack, name):
    group = process_of(stack, name).pid
    os.killpg(group, signal.SIGSTOP)
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGCONT)


@contextmanager
def down(stack, name):
    """Dead, with the launcher held back from restarting it."""
    stack.launcher.send_signal(signal.SIGSTOP)
    try:
        kill(stack, name)
        yield
    finally:
        stack.launcher.send_signal(signal.SIGCONT)
