"""What ``mtmkl run`` shows in place of Snakemake's log: progress, errors and the findings."""

import json
import logging
import re
import sys
import textwrap
import threading
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

SECONDS_BETWEEN_LINES = 10  # where there is no terminal to redraw a bar in
INTERRUPTED = "Interrupted. The same command goes on from here."
PRODUCTS = {"Report": "report.html", "Model": "model.h5"}


class Running(NamedTuple):
    stage: str
    started: float
    log: Path | None


class Progress:
    """The fraction of the work that is done, by the jobs' estimated seconds. It only ever grows."""

    def __init__(self, seconds: dict[int, float], cores: int) -> None:
        self._seconds, self._cores = seconds, cores
        self._total = sum(seconds.values()) or 1
        self._started = time.monotonic()
        self._finished = self._fraction = 0.0

    def finish(self, job: int) -> None:
        self._finished += self._seconds.get(job, 0)

    def estimate(self, running: dict[int, Running]) -> tuple[float, float]:
        """The fraction done, and the seconds left."""
        now = time.monotonic()
        done = self._finished + sum(
            min(now - job.started, 0.9 * self._seconds.get(number, 0))
            for number, job in running.items()
        )
        self._fraction = min(max(self._fraction, done / self._total), 1)
        # The estimates count as a tenth of the run, until this machine's own pace outweighs them.
        prior = self._total / 10
        pace = (now - self._started + prior / self._cores) / (done + prior)
        return self._fraction, (1 - self._fraction) * self._total * pace


class Terminal(logging.Filter):
    """Takes the place of everything that Snakemake would log.

    ``work_ahead`` gives the seconds of each job that is left, or None until the run is planned.
    """

    def __init__(self, work_ahead: Callable[[], dict[int, float] | None], cores: int) -> None:
        super().__init__()
        self._work_ahead, self._cores = work_ahead, cores
        self._running: dict[int, Running] = {}
        self._progress: Progress | None = None
        self._bar: tqdm | None = None
        self._said: set[str] = set()
        self._last_line = -float("inf"), ""
        self._last_words = ""
        self._has_run = self._has_failed = False
        self._drawing, self._ended = threading.Lock(), threading.Event()

    def filter(self, record: logging.LogRecord) -> bool:
        facts, message = vars(record), record.getMessage()
        event = facts.get("event")
        if isinstance(stop := sys.exception(), KeyboardInterrupt | SystemExit):
            self._has_failed = True  # a SystemExit has given its reason
            if isinstance(stop, KeyboardInterrupt):
                self._last_words = INTERRUPTED
        elif event == "job_info":
            self._start(facts["jobid"], facts["rule_name"], facts["log"])
        elif event == "job_finished":
            self._finish(facts["job_id"])
        elif event == "job_error":
            self._fail(facts["jobid"], facts["rule_msg"])
        elif message.startswith("Nothing to be done"):
            self._has_run = True
            self._say("Everything is up to date.")
        elif record.levelno >= logging.WARNING and not (self._has_failed or "$MTMKL" in message):
            self._say(message)  # what comes with a job's own message only repeats it
        return False

    def _start(self, job: int, rule: str, logs: list[str]) -> None:
        self._has_failed = False  # a retry, perhaps
        if self._progress is None and (seconds := self._work_ahead()):
            self._progress = Progress(seconds, self._cores)
        log = Path(logs[0]).absolute() if logs else None
        self._running[job] = Running(rule.replace("_", " ").capitalize(), time.monotonic(), log)
        if not self._has_run:
            self._has_run = True
            if sys.stderr.isatty():
                layout = "{percentage:3.0f}% |{bar:30}| {desc}"
                self._bar = tqdm(total=1, bar_format=layout, leave=False, dynamic_ncols=True)
            threading.Thread(target=self._keep_drawing, daemon=True).start()
        self._draw()

    def _finish(self, job: int) -> None:
        text = self._log_of(job)
        if self._progress is None:
            self._say(text)  # what was read, and what the run will take
            return
        self._progress.finish(job)
        for remark in re.findall(r"(?:Warning|Note): .*", text):
            self._say(remark)

    def _fail(self, job: int, reason: str | None) -> None:
        self._has_failed = True
        stage = self._running[job].stage if job in self._running else "A job"
        text = self._log_of(job)
        if error := re.search(r"^Error: .*", text, re.MULTILINE | re.DOTALL):
            self._say(error[0] if self._progress else text)
        else:
            cause = reason or "It may have been killed for want of memory or time."
            # Said at the end, for Ctrl-C also ends jobs, and may reach them first.
            message = f"Error: '{stage}' ended without a message. {cause}"
            self._last_words = self._last_words or message

    def _log_of(self, job: int) -> str:
        log = self._running.pop(job).log if job in self._running else None
        return log.read_text("utf-8", "replace").strip() if log and log.exists() else ""

    def _say(self, text: str) -> None:
        if text and text not in self._said:
            self._said.add(text)
            tqdm.write(text, file=sys.stderr)

    def _keep_drawing(self) -> None:
        while not self._ended.wait(1):
            self._draw()

    def _draw(self) -> None:
        with self._drawing:
            running = self._running.copy()
            if not running or self._ended.is_set():
                return
            fraction, text = 0.0, next(iter(running.values())).stage
            if self._progress:
                fraction, seconds = self._progress.estimate(running)
                text += f", about {_duration(seconds)} left"
            if self._bar is not None:
                self._bar.n = fraction
                self._bar.set_description_str(text)
                return
            line, now = f"{fraction:4.0%}  {text}", time.monotonic()
            then, last = self._last_line
            if now - then > SECONDS_BETWEEN_LINES and line[:4] != last[:4]:
                self._last_line = now, line
                print(line, file=sys.stderr)

    def end(self, folder: Path, current: Collection[Path]) -> None:
        """Clear the bar, and give the findings if they are among the ``current`` files."""
        with self._drawing:
            self._ended.set()
            if self._bar is not None:
                self._bar.close()
        if not current:
            self._say(self._last_words)
        elif self._has_run:
            if folder / "findings.json" in current:
                for sentence in json.loads((folder / "findings.json").read_bytes())["summary"]:
                    print(textwrap.fill(sentence, 100, initial_indent="- ", subsequent_indent="  "))
            print("\n".join(product_lines(folder, current) or [f"Results: {folder}"]))


def product_lines(folder: Path, current: Collection[Path]) -> list[str]:
    return [
        f"{what}: {folder / name}" for what, name in PRODUCTS.items() if folder / name in current
    ]


def _duration(seconds: float) -> str:
    if seconds < 55:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
