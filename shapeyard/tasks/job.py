"""One job's folder, which holds the truth about it.

job.json, plan.json    what was submitted
work/STAGE/N.h5        packed inputs and the units' files, dropped when the job is done
work/seconds/          how long each unit took
skipped/               how many shapes each unit skipped
result/                what `fetch` delivers
done.json              there once the result is whole
stopped.json           there while the job is failed or cancelled
"""

import os
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, Field, ValidationError

from shapeyard import __version__
from shapeyard.errors import ShapeyardError, StoredFileError
from shapeyard.storage import unit_files
from shapeyard.storage.atomic import link_or_copy, replacing, sync_file, sync_folder
from shapeyard.tasks.plan import PLAN_VERSION, Plan, Unit

if TYPE_CHECKING:
    import h5py

#: Only the version that planned a job runs it: any other might compute something else.
VERSION = f"{__version__}+plan{PLAN_VERSION}"

_SPARE_BYTES = 4096

Record = TypeVar("Record", bound=BaseModel)


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Outline(BaseModel):
    """The part of a plan that every version can read, to list, fetch and remove the job."""

    version: str = VERSION
    submitted: float = Field(default_factory=time.time)
    name: str
    shapes: int
    skipped: int
    #: The number of units in each stage, in order.
    stages: dict[str, int]
    phases: dict[str, int]

    def rank(self, stage: str) -> float:
        """The stage's phase, and as a fraction its place in the order."""
        return self.phases[stage] + list(self.stages).index(stage) / len(self.stages)


class Ending(BaseModel):
    state: State
    error: str | None = None
    ended: float = Field(default_factory=time.time)


class DamagedUnitError(Exception):
    """An earlier unit's file is damaged or lost. No user's error: the unit is computed again."""

    def __init__(self, unit: Unit) -> None:
        super().__init__(f"the file of unit {unit.stage} {unit.number} is damaged or lost")
        self.unit = unit


class _Folder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.work = folder / "work"
        self.result = folder / "result"

    def path(self, unit: Unit) -> Path:
        return self.work / unit.stage / f"{unit.number}.h5"


class Draft(_Folder):
    """A job that is being submitted. Nobody sees it before `commit`."""

    def writing(self, unit: Unit) -> AbstractContextManager["h5py.File"]:
        self.path(unit).parent.mkdir(parents=True, exist_ok=True)
        return unit_files.writing(self.path(unit))

    def copy_in(self, unit: Unit, source: Path) -> None:
        """Pack a copy of a sealed HDF5 file as the file of ``unit``."""
        self.path(unit).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, self.path(unit))

    def require_space(self, size: int) -> None:
        free = shutil.disk_usage(self.folder).free
        if free < size:
            raise ShapeyardError(
                f"the job needs about {size / 1e6:,.0f} MB, but the disk of "
                f"{self.folder.parent.parent} has {free / 1e6:,.0f} MB free; make room"
            )

    def commit(self, plan: Plan, folder: Path) -> "Job":
        stages = {stage.name: stage.units for stage in plan.stages}
        phases = {stage.name: stage.phase for stage in plan.stages}
        outline = Outline(
            name=plan.name, shapes=plan.shapes, skipped=plan.skipped, stages=stages, phases=phases
        )
        for name in (*stages, "seconds"):
            (self.work / name).mkdir(parents=True)
        self.result.mkdir()
        (self.folder / "skipped").mkdir()
        (self.folder / "spare").write_bytes(b" " * _SPARE_BYTES)
        for name, record in (("job.json", outline), ("plan.json", plan)):
            (self.folder / name).write_text(record.model_dump_json(indent=1), encoding="utf-8")
            sync_file(self.folder / name)
        self.folder.rename(folder)
        sync_folder(folder.parent)
        return Job(folder)


class Job(_Folder):
    """`patience` is how many seconds to wait for a file that another host has written."""

    def __init__(self, folder: Path, patience: float = 0.0) -> None:
        super().__init__(folder)
        self.id = folder.name
        self._patience = patience

    @cached_property
    def plan(self) -> Plan:
        return self._read("plan.json", Plan)

    @cached_property
    def outline(self) -> Outline:
        return self._read("job.json", Outline)

    def reading(self, unit: Unit) -> AbstractContextManager["h5py.File"]:
        file: h5py.File = unit_files.open_hdf5(self._verified(unit))
        return file  # type: ignore[no-any-return]

    def writing(self, unit: Unit) -> AbstractContextManager["h5py.File"]:
        return unit_files.writing(self.path(unit))

    @contextmanager
    def publishing(self, name: str) -> Iterator[Path]:
        """A temporary path that becomes the result file `name`."""
        with replacing(self.result / name) as temporary:
            yield temporary
            if self.is_done():  # A worker that was frozen must not change a delivered result.
                raise ShapeyardError("the job is already done")

    def publish_unit(self, unit: Unit, name: str) -> None:
        with self.publishing(name) as temporary:
            link_or_copy(self._verified(unit), temporary)

    def result_names(self) -> list[str]:
        names = [path.name for path in self.result.glob("[!.]*")]
        if not names:
            raise ShapeyardError(f"the result is missing from {self.result}; submit the job again")
        return names

    def report_skipped(self, unit: Unit, count: int) -> None:
        if count:  # In the name, so that `status` reads one listing and no files.
            (self.folder / "skipped" / f"{unit.stage}.{unit.number}.{count}").touch()

    def skipped(self) -> int:
        counts = (int(path.suffix[1:]) for path in (self.folder / "skipped").glob("[!.]*"))
        return self.outline.skipped + sum(counts)

    def report_seconds(self, unit: Unit, seconds: float) -> None:
        (self.work / "seconds" / f"{unit.stage}.{unit.number}.{round(seconds * 1e6)}").touch()

    def stage_seconds(self) -> dict[str, float]:
        """The summed time of each stage's finished units."""
        notes = (path.name.rsplit(".", 2) for path in (self.work / "seconds").glob("[!.]*"))
        once_each = {(stage, number): int(micro) for stage, number, micro in notes}
        totals: Counter[str] = Counter()
        for (stage, _), micro in once_each.items():
            totals[stage] += micro
        return {stage: totals[stage] / 1e6 for stage in self.outline.stages if stage in totals}

    def unfinished(self) -> list[Unit]:
        """The units that have no file, in the plan's order."""
        units: list[Unit] = []
        for stage, count in self.outline.stages.items():
            present = {path.stem for path in (self.work / stage).glob("*.h5")}
            units += (Unit(stage, n) for n in range(count) if str(n) not in present)
        return units

    def is_done(self) -> bool:
        return (self.folder / "done.json").exists()

    def ending(self) -> Ending | None:
        for name in ("done.json", "stopped.json"):
            with suppress(FileNotFoundError):
                return self._read(name, Ending)
        return None

    def complete(self) -> None:
        """Declare the result whole, and drop everything that led to it."""
        if not self.is_done():
            sync_folder(self.result)
            self._end("done.json", Ending(state=State.DONE))
        shutil.rmtree(self.work, ignore_errors=True)

    def stop(self, state: State, error: str | None = None) -> None:
        if self.ending() is None:
            self._end("stopped.json", Ending(state=state, error=error and error[:600]))

    def resume(self) -> None:
        with suppress(FileNotFoundError):
            (self.folder / "stopped.json").replace(self.folder / "spare")

    def _end(self, name: str, ending: Ending) -> None:
        with replacing(self.folder / name) as temporary:
            # Writing over a file that was set aside for this works on a full disk too.
            with suppress(FileNotFoundError):
                (self.folder / "spare").rename(temporary)
            with os.fdopen(os.open(temporary, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
                file.write(ending.model_dump_json().encode().ljust(_SPARE_BYTES))
        sync_folder(self.folder)

    def _verified(self, unit: Unit) -> Path:
        path = self.path(unit)
        deadline = time.monotonic() + self._patience
        while not path.exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        if unit_files.is_intact(path):
            return path
        if unit.stage in self.outline.stages:
            raise DamagedUnitError(unit)
        raise StoredFileError(f"the packed input {path} is damaged or lost; submit the job again")

    def _read(self, name: str, kind: type[Record]) -> Record:
        try:
            return kind.model_validate_json((self.folder / name).read_bytes())
        except ValidationError:
            raise StoredFileError(
                f"{self.folder / name} is damaged; submit the job again"
            ) from None
