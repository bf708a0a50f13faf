"""`shapeyard.run`: the command of that name, from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shapeyard.progress import Progress, silent
from shapeyard.storage.summary import Summary
from shapeyard.tasks.submission import PathLike, request_from
from shapeyard.workers import local


def run(
    dataset: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    processes: int | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Summary:
    """Run a whole job on this machine's cores, and write its result files.

    Parameters
    ----------
    dataset : str, path, or sequence of them
        Folders, archives, files, or the `shapes.h5` of earlier jobs.
    out : str or path
        The folder for the result files.
    processes : int, default=None
        How many cores to use. By default all are used.
    overwrite : bool, default=False
        Whether to replace a result that is there.
    progress : callable, default=silent
        Is called with the activity, how much of it is done, and its total.
    **options
        The options of ``shapeyard run``, with underscores, such as ``model="model.h5"``,
        ``corrections=["corrections.csv"]``, ``split="none"`` or ``morphotypes=12``.

    Returns
    -------
    Summary
        What `summary.json` holds, such as the ``scores`` and the ``mistakes``.
    """
    request = request_from(dataset, **options)
    local.run(request, Path(out), processes=processes, overwrite=overwrite, progress=progress)
    return Summary.of(Path(out))
