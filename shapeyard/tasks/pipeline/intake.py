"""A request's shapes as one list: stored and new ones, with their corrections and their parts."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from shapeyard.datasets.dataset import Dataset, open_dataset
from shapeyard.datasets.entry import Entry, Skipped
from shapeyard.datasets.labels import parts
from shapeyard.datasets.labels.corrections import Correction, corrected
from shapeyard.datasets.labels.evidence import find_evidence
from shapeyard.datasets.labels.from_tables import TableUse
from shapeyard.datasets.labels.stored import relabel_stored, with_lone_class
from shapeyard.datasets.options import Decoding, EvidenceColumns, Split
from shapeyard.inference.stored_sets import StoredSets, apart_from, open_stored_sets
from shapeyard.parameters import Extraction
from shapeyard.tasks.pipeline.kinds.kind import Settled
from shapeyard.tasks.plan import OWN_SPLIT_OR_FOLDS, Request


@dataclass(frozen=True)
class Intake:
    """The stored shapes come first among the entries."""

    request: Request
    entries: list[Entry]
    skipped: list[Skipped]
    stored: StoredSets
    #: None where every shape is stored.
    dataset: Dataset | None
    decoding: Decoding
    split: Split | None
    evidence: EvidenceColumns
    #: The corrections of objects that only the workers can find.
    pending: list[Correction]
    notes: list[str]


def take_in(settled: Settled, stack: ExitStack) -> Intake:
    """Read a request's dataset. Its files stay open until ``stack`` closes."""
    request = settled.request
    stored = open_stored_sets(request.dataset, stack)
    named_split = [request.split] * (request.split not in (parts.AUTO, parts.NONE))
    use = TableUse((*request.learning.columns, *named_split), request.corrections)
    entries, notes = relabel_stored(
        stored.entries, request.reading, use, alone=not stored.other_paths
    )
    notes, dataset = stored.notes + notes, None
    decoding = settled.trained_on or next((file.decoding for file in stored.files), None)
    if stored.other_paths:
        dataset = open_dataset(
            stored.other_paths,
            request.reading,
            labelled=not request.model,
            trained_on=decoding,
            tables=use,
            classes=settled.classes,
        )
        decoding = stack.enter_context(dataset).decoding
        notes += dataset.notes
        if not (request.model or request.reading.names_labels) and any(e.label for e in entries):
            notes += with_lone_class(dataset.entries)
        new, renamed = apart_from(
            entries, dataset.entries, Path(stored.other_paths[0]).resolve().name
        )
        entries, notes = entries + new, notes + renamed
    if stored.files and not request.model and request.extraction == Extraction():
        request = request.model_copy(update={"extraction": stored.files[0].extraction})
    fixed = corrected(entries, request.corrections)
    split, split_notes = _split(fixed.entries, request)
    assert decoding
    return Intake(
        request,
        fixed.entries,
        [*(dataset.skipped if dataset else ()), *fixed.excluded],
        stored,
        dataset,
        decoding,
        split,
        find_evidence(fixed.entries, request.learning.columns, for_model=bool(request.model)),
        fixed.pending,
        [*notes, *fixed.notes, *split_notes, *settled.notes],
    )


def _split(entries: list[Entry], request: Request) -> tuple[Split | None, list[str]]:
    split, notes = parts.own_split(entries, request.split)
    if split and request.model:
        return split, [f"Split: only {parts.in_words(split)} is scored; --split none scores all."]
    if split and request.protocol not in (None, OWN_SPLIT_OR_FOLDS):
        kept = f"without it, {parts.in_words(split)} is scored"
        return None, [f"Split: --protocol pools the set's own parts; {kept}."]
    return split, notes
