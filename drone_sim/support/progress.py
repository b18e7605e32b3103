"""A progress bar on standard error, shown only in a terminal."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

REDRAW = 0.25  # s


@contextmanager
def progress_bar(description: str, total: float) -> Iterator[Callable[..., None]]:
    """Yields `update`, which takes `advance`, `completed` or `description`."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    # No thread redraws it, since a process that forks must have none at work.
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, auto_refresh=False
    ) as bar:
        task, drawn_at = bar.add_task(description, total=total), 0.0

        def update(advance: float | None = None, **changes: Any) -> None:
            nonlocal drawn_at
            due = time.monotonic() > drawn_at + REDRAW
            bar.update(task, advance=advance, refresh=due, **changes)
            if due:
                drawn_at = time.monotonic()

        yield update
