"""Output that changes while work goes on."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from shapeyard.progress import Progress, silent


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show a bar on stderr where that is a terminal, and nothing where it is piped."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description:<12}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task("", total=None, visible=False)
    shown: tuple[str, int] | None = None
    drawn_at = 0.0

    def show(activity: str, done: int, total: int) -> None:
        nonlocal shown, drawn_at
        if shown is None or total != shown[1]:
            bar.reset(task, total=total, completed=done, visible=True, description=activity)
        if (activity, total) != shown or done == total or time.monotonic() - drawn_at > 0.1:
            bar.update(task, description=activity, completed=done, refresh=True)
            shown, drawn_at = (activity, total), time.monotonic()

    with bar:
        yield show


@contextmanager
def live_text(stream: TextIO) -> Iterator[Callable[[str], None]]:
    """Show text that is redrawn in place on a terminal, and printed anew where it is piped."""
    if stream.isatty():
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        with Live(console=Console(file=stream), auto_refresh=False, transient=True) as live:
            yield lambda text: live.update(Text(text), refresh=True)
        return
    last, printed_at = None, -math.inf

    def show(text: str) -> None:
        nonlocal last, printed_at
        if text != last and time.monotonic() - printed_at >= 0.5:
            print(text, end="\n\n", file=stream, flush=True)
            last, printed_at = text, time.monotonic()

    yield show
