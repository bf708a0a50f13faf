"""One job in a store.

job.json, plan.json    what was submitted; `job_records.py` has the schemas
work/STAGE/N.h5        packed inputs and the units' files, dropped when the job is done
work/seconds/          how long each unit took
skipped/               how many shapes each unit skipped
result/                what `fetch` delivers
done.json              there once the result is whole
stopped.json           there while the job is failed or cancelled
"""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from shapeyard.errors import StoredFileError
from shapeyard.storage import unit_files
from shapeyard.storage.atomic import link_or_copy
from shapeyard.storage.store import Store, UnknownJobError
from shapeyard.tasks.job_records import Ending, Manifest, NewerJobError, State
from shapeyard.tasks.plan import Plan, Unit

if TYPE_CHECKING:
    import h5py

MANIFEST, PLAN, SPARE = "job.json", "plan.json", "spare"
_DONE, _STOPPED = "done.json", "stopped.json"
#: A note is an empty file whose name holds a unit and a number, so one listing reads them all.
_NOTE = re.compile(r"([a-z-]+)\.(\d+)\.(\d+)")
_UNITS_READ_AHEAD = 4


class DamagedUnitError(Exception):
    """An earlier unit's file is damaged or lost. It is no user's error: the unit runs again."""

    def __init__(self, unit: Unit) -> None:
        super().__init__(f"the file of unit {unit.stage} {unit.number} is damaged or lost")
        self.unit = unit


class Job:
    """A job's records and files. `patience` is how many seconds to wait for another host's file."""

    def __init__(self, store: Store, job_id: str, patience: float = 0.0) -> None:
        self.store = store
        self.id = job_id
        self.folder = store.job_folder(job_id)
        self._backend = store.backend
        self._patience = patience if store.backend.shows_writes_late else 0.0
        self._clock_started = time.perf_counter()
        self._last_read: Unit | None = None

    def key(self, name: str) -> str:
        """Return the store's key for one of this job's files."""
        return f"{self.folder}/{name}"

    def unit_key(self, unit: Unit) -> str:
        """Return the store's key for a unit's file."""
        return self.key(f"work/{unit.stage}/{unit.number}.h5")

    def exists(self) -> bool:
        """Say whether the job has been submitted, and not removed."""
        return self._backend.exists(self.key(MANIFEST))

    @cached_property
    def manifest(self) -> Manifest:
        """What every release can read of the job."""
        try:
            content = self._backend.read(self.key(MANIFEST))
        except FileNotFoundError:
            raise self.unknown() from None
        return Manifest.parse(content, self._describe(MANIFEST))

    @cached_property
    def plan(self) -> Plan:
        """What only the version that submitted the job can read."""
        try:
            return Plan.model_validate_json(self._backend.read(self.key(PLAN)))
        except FileNotFoundError, ValidationError:
            raise self._damaged(PLAN) from None

    def unknown(self) -> UnknownJobError:
        """Return the error that says that there is no such job."""
        return UnknownJobError(
            f"there is no job {self.id} in {self.store.location}; `shapeyard status` lists the jobs"
        )

    # What a unit does with its job.

    def start_clock(self) -> None:
        """Begin to time a unit. Its time is noted when it writes its file."""
        self._clock_started, self._last_read = time.perf_counter(), None

    @contextmanager
    def reading(self, unit: Unit) -> Iterator[h5py.File]:
        """Open the file of an earlier unit or a packed input, once its checksum has passed."""
        if self._last_read == (unit.stage, unit.number - 1):
            count = self.manifest.stages.get(unit.stage, 0)
            coming = range(unit.number, min(unit.number + 1 + _UNITS_READ_AHEAD, count))
            self._backend.read_ahead([self.unit_key(Unit(unit.stage, n)) for n in coming])
        self._last_read = unit
        with self._use_verified(unit, unit_files.open_hdf5) as file:
            yield file

    @contextmanager
    def writing(self, unit: Unit) -> Iterator[h5py.File]:
        """Write a unit's file. It appears only if the block ends without an error."""
        with ThreadPoolExecutor(1) as beside, self._creating(self.unit_key(unit)) as temporary:
            with unit_files.sealing(temporary) as file:
                yield file
            microseconds = round((time.perf_counter() - self._clock_started) * 1e6)
            # Beside the upload, so that the note adds no round trip. The job can do without it.
            beside.submit(self._note, "work/seconds", unit, microseconds)

    @contextmanager
    def publishing(self, name: str) -> Iterator[Path]:
        """Give a local temporary path that becomes the result file `name`."""
        key = self.key(f"result/{name}")
        with self._creating(key, unless_there=True) as temporary:
            yield temporary

    def publish_unit(self, unit: Unit, name: str) -> None:
        """Make a unit's file the result file `name`."""
        with self.publishing(name) as temporary:
            self._use_verified(unit, lambda path: link_or_copy(path, temporary))

    def report_skipped(self, unit: Unit, count: int) -> None:
        """Note how many shapes a unit could not use."""
        if count:
            self._note("skipped", unit, count)

    def unit_seconds(self) -> dict[Unit, float]:
        """Return the time of each finished unit, until the job is done."""
        return {unit: count / 1e6 for unit, count in self._notes("work/seconds").items()}

    def stage_seconds(self) -> dict[str, float]:
        """Return the summed time of each stage's finished units."""
        totals: defaultdict[str, float] = defaultdict(float)
        for unit, seconds in self.unit_seconds().items():
            totals[unit.stage] += seconds
        return {stage: totals[stage] for stage in self.manifest.stages if stage in totals}

    def is_finished(self, unit: Unit) -> bool:
        """Say whether a unit's file is in the store. Its readers check that it is intact."""
        return self._backend.exists(self.unit_key(unit))

    # How far the job has come.

    def skipped(self) -> int:
        """Return how many files and shapes could not be used, so far."""
        return self.manifest.skipped + sum(self._notes("skipped").values())

    def unfinished(self) -> list[Unit]:
        """Return the units that have no file, in the plan's order. A job that is done has none."""
        started = set(self._backend.names(self.key("work"))) & self.manifest.stages.keys()
        present = {stage: set(self._backend.names(self.key(f"work/{stage}"))) for stage in started}
        if self.is_done():  # Asked last, because such a job drops its units' files.
            return []
        units = self.manifest.units()
        return [unit for unit in units if f"{unit.number}.h5" not in present.get(unit.stage, ())]

    def is_done(self) -> bool:
        """Say whether the result is whole."""
        return self._backend.exists(self.key(_DONE))

    def ending(self) -> Ending | None:
        """Return how the job ended, or None if it goes on. Raise if there is no such job."""
        names = self._backend.names(self.folder)
        if MANIFEST not in names:
            raise self.unknown()
        for name, state in ((_DONE, State.DONE), (_STOPPED, State.FAILED)):
            if name in names:
                try:
                    return Ending.parse(self._backend.read(self.key(name)), self._describe(name))
                except FileNotFoundError:  # The job was retried or removed just now.
                    return self.ending()
                except NewerJobError:
                    raise
                except StoredFileError as error:
                    return Ending(state=state, error=str(error) if name == _STOPPED else None)
        return None

    def result_names(self) -> list[str]:
        """Return the names of the files that have been published."""
        return sorted(name for name in self._backend.names(self.key("result")) if name[0] != ".")

    # Ending the job, and going on with it.

    def complete(self) -> None:
        """Declare the result whole, and drop everything that led to it."""
        files = self.result_names()
        ending = Ending(state=State.DONE, units_left=0, skipped=self.skipped(), files=files)
        self._backend.create(self.key(_DONE), ending.dump(), reserved=self.key(SPARE))
        self.tidy()

    def stop(self, state: State, error: str | None = None) -> None:
        """End the job as failed or cancelled, unless it has ended."""
        if self.ending():
            return
        ending = Ending(state=state, error=error and error[:600])
        with suppress(StoredFileError):  # A job with a damaged manifest must stop too.
            left = self.unfinished()
            ending.units_left, ending.stage = len(left), left[0].stage if left else None
            ending.skipped = self.skipped()
        self._backend.create(self.key(_STOPPED), ending.dump(), reserved=self.key(SPARE))
        self.tidy()

    def resume(self) -> None:
        """Let a job that is failed or cancelled go on."""
        # Marked before, in case of a kill, and after, in case a worker has tidied meanwhile.
        self.store.mark_open(self.id)
        self._backend.delete(self.key(_STOPPED))
        self.store.mark_open(self.id)
        with suppress(OSError):  # The disk may still be full.
            self._backend.reserve(self.key(SPARE))

    def tidy(self) -> None:
        """Drop what a job that has ended no longer needs. Anyone may do this at any time."""
        if self.is_done():
            self._backend.delete_folder(self.key("work"))
        self.store.unmark_open(self.id)
        with suppress(UnknownJobError):
            if self.ending() is None:  # It was retried meanwhile.
                self.store.mark_open(self.id)

    def remove(self) -> None:
        """Remove the job. The manifest goes first, so that nobody finds half of a job."""
        self._backend.delete(self.key(MANIFEST))
        self.store.unmark_open(self.id)
        self._backend.delete_folder(self.folder)

    @contextmanager
    def _creating(self, key: str, *, unless_there: bool = False) -> Iterator[Path]:
        temporary = self._backend.temporary_path(key)
        try:
            yield temporary
            if not (unless_there and self._backend.exists(key)):
                self._backend.create_from(key, temporary)
        finally:
            temporary.unlink(missing_ok=True)

    def _use_verified[Result](self, unit: Unit, use: Callable[[Path], Result]) -> Result:
        key, deadline = self.unit_key(unit), time.monotonic() + self._patience
        while time.monotonic() < deadline and not self._backend.exists(key):
            time.sleep(0.1)
        damaged_copies = 0
        while damaged_copies < 2:  # The first time, only the local copy may be at fault.
            try:
                path = self._backend.local_file(key)
            except FileNotFoundError:
                break
            # Another process can evict a local copy at any moment, and then it is fetched again.
            try:
                if unit_files.is_intact(path, missing_ok=False):
                    return use(path)
            except FileNotFoundError:
                if path.exists() and not self._backend.is_metered:
                    raise
                continue
            damaged_copies += 1
            self._backend.forget_local_files(key)
        if unit.stage not in self.manifest.stages:
            raise self._damaged(f"work/{unit.stage}/{unit.number}.h5", "the packed input ")
        if damaged_copies:
            self._backend.delete(key)
        raise DamagedUnitError(unit)

    def _note(self, folder: str, unit: Unit, number: int) -> None:
        self._backend.create(self.key(f"{folder}/{unit.stage}.{unit.number}.{number}"))

    def _notes(self, folder: str) -> dict[Unit, int]:
        notes = filter(None, map(_NOTE.fullmatch, self._backend.names(self.key(folder))))
        return {Unit(note[1], int(note[2])): int(note[3]) for note in notes}

    def _describe(self, name: str) -> str:
        return f"{self.store.location}/{self.key(name)}"

    def _damaged(self, name: str, kind: str = "") -> StoredFileError:
        return StoredFileError(
            f"{kind}{self._describe(name)} is damaged or lost; submit the job again"
        )
