"""A job that is being submitted."""

import shutil
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from shapeyard.errors import ShapeyardError
from shapeyard.storage import unit_files
from shapeyard.storage.store import Store
from shapeyard.tasks.job import MANIFEST, PLAN, SPARE, Job
from shapeyard.tasks.job_records import Manifest
from shapeyard.tasks.plan import Plan, Unit

if TYPE_CHECKING:
    import h5py

_UPLOADS_AT_ONCE = 4


class Draft:
    """Takes the packed inputs. Nobody sees the job before `commit`, and without it nothing stays.

    Use it in a ``with`` block.
    """

    def __init__(self, store: Store, job_id: str) -> None:
        self._job = Job(store, job_id)
        self._backend = store.backend
        # Files go to the store while the next ones are being packed.
        self._uploader = ThreadPoolExecutor(_UPLOADS_AT_ONCE)
        self._uploads: deque[Future[None]] = deque()
        self._committed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._uploader.shutdown()
        if not self._committed:
            with suppress(OSError):  # `clean` removes what is left.
                self._job.remove()

    @contextmanager
    def writing(self, unit: Unit) -> Iterator[h5py.File]:
        """Write a packed input."""
        with self._adding(unit) as temporary, unit_files.sealing(temporary) as file:
            yield file

    def copy_in(self, unit: Unit, source: Path) -> None:
        """Pack a copy of a sealed HDF5 file as the file of ``unit``."""
        with self._adding(unit) as temporary:
            shutil.copyfile(source, temporary)

    def require_space(self, size: int) -> None:
        """Refuse the job now if the store cannot take so many bytes."""
        free = self._backend.free_bytes()
        if free < size:
            raise ShapeyardError(
                f"the job needs about {size / 1e6:,.0f} MB, but the disk of "
                f"{self._backend.location} has {free / 1e6:,.0f} MB free; make room"
            )

    def commit(self, plan: Plan) -> Job:
        """Make the job exist."""
        job = self._job
        while self._uploads:
            self._uploads.popleft().result()
        self._backend.create(job.key(PLAN), plan.model_dump_json(indent=1).encode())
        self._backend.reserve(job.key(SPARE))
        job.store.mark_open(job.id)
        self._backend.create(job.key(MANIFEST), Manifest.of(plan).dump())
        self._committed = True
        return job

    @contextmanager
    def _adding(self, unit: Unit) -> Iterator[Path]:
        while len(self._uploads) >= _UPLOADS_AT_ONCE:
            self._uploads.popleft().result()
        key = self._job.unit_key(unit)
        temporary = self._backend.temporary_path(key)
        try:
            yield temporary
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise
        self._uploads.append(self._uploader.submit(self._backend.create_from, key, temporary))
