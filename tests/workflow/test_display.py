"""What ``mtmkl run`` shows in a terminal and in a pipe."""

import os
import pty
import signal
import subprocess
import termios
from contextlib import suppress

import pytest

pytestmark = pytest.mark.slow


def in_a_terminal(project, interrupt_at=None):
    """The exit status, all that was written, and the lines that stay on the screen."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    written = b""
    with subprocess.Popen(
        project.command(),
        cwd=project.folder,
        stdout=terminal,
        stderr=terminal,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # ignored after `&`
    ) as run:
        os.close(terminal)
        with suppress(OSError):  # the terminal has closed
            while more := os.read(screen, 4096):
                written += more
                if interrupt_at and interrupt_at in written:
                    os.killpg(run.pid, signal.SIGINT)
                    interrupt_at = None
    os.close(screen)
    lines = [line.rpartition("\r")[2] for line in written.decode().split("\r\n")]
    return run.returncode, written.decode(), list(filter(str.strip, lines))


def test_a_bar_that_leaves_no_trace_after_ctrl_c_or_success(fresh, finished):
    status, _, lines = in_a_terminal(fresh, interrupt_at=b"Learn vocabulary")
    assert status == 130
    assert lines[-2].startswith("A full run is likely to take")
    assert lines[-1] == "Interrupted. The same command goes on from here."

    status, written, lines = in_a_terminal(fresh)
    assert (status, lines) == (0, [f"Results: {fresh.out}"])
    assert "| Describe images, about " in written
    assert fresh.table() == finished.table()


def test_an_error_is_its_own_message(project):
    result = project.attempt("tables/r2.csv")
    assert result.returncode != 0
    assert result.stderr.splitlines()[-1].startswith("Error: This run has no tables/r2.csv")

    next(project.folder.glob("data/JPEGImages/*")).write_text("no image")
    result = project.attempt()
    assert result.returncode != 0
    assert result.stderr.endswith("so the run was not started.\n")
    assert not any(noise in result.stderr for noise in ("MTMKL", "Traceback", "\r"))
