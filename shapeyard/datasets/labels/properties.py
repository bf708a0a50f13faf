"""Labels and groups from what a file says of each of its shapes, such as a feature's properties."""

from collections.abc import Callable, Iterable, Iterator

from shapeyard.datasets.entry import Entry, ObjectRow
from shapeyard.datasets.files.rows import plain_heading
from shapeyard.datasets.labels.headings import LABEL_HEADINGS, rank_of
from shapeyard.datasets.labels.table import label_value
from shapeyard.errors import DatasetError


class Properties:
    """The properties of a set's shapes, as the columns of one table."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries = [entry for entry in entries if entry.properties]
        described = shape_rows(entry for entry in entries if entry.properties or entry.objects)
        self.headings = list({key: 0 for row in described for key in row.properties or ()})

    def find(self, asked: str | None) -> str | None:
        """Return the heading that a user means, if any shape has it."""
        if asked is None or asked in self.headings:
            return asked
        return next((h for h in self.headings if plain_heading(h) == plain_heading(asked)), None)

    def require(self, asked: str, option: str) -> str:
        """Return the heading that a user means, or raise an error that lists those there are."""
        if heading := self.find(asked):
            return heading
        known = f"the columns are {', '.join(self.headings[:30])}"
        way = known if self.headings else "name a table that has it with --labels"
        raise DatasetError(f"there is no column {asked!r} for {option}; {way}")

    def of_labels(self) -> str | None:
        """Return the one heading such as label, class or species, if there is one."""
        ranks = {heading: rank_of(heading, LABEL_HEADINGS) for heading in self.headings}
        filled = {h: self._classes(h) for h, rank in ranks.items() if rank < 2}
        filled = {heading: classes for heading, classes in filled.items() if max(classes) > 0}
        best = min((ranks[heading] for heading in filled), default=0)
        # Of class_id and class_name, which make the same classes, the later is kept.
        ordered = sorted(filled, key=lambda heading: not plain_heading(heading).endswith("id"))
        rivals = list({filled[h]: h for h in ordered if ranks[h] == best}.values())
        if len(rivals) > 1:
            raise DatasetError(
                f"the labels could be the property {' or '.join(rivals[:5])}; "
                "pass --label-column with one of them"
            )
        return rivals[0] if rivals else None

    def _classes(self, heading: str) -> tuple[int, ...]:
        numbers: dict[str | None, int] = {None: 0}
        values = map(value_of(heading), self._entries)
        return tuple(numbers.setdefault(value, len(numbers)) for value in values)


def shape_rows(entries: Iterable[Entry]) -> Iterator[ObjectRow]:
    """Yield what is known of each entry, and of each object that a table expects in it."""
    for entry in entries:
        yield ObjectRow(entry.item, entry.label, entry.group, entry.properties)
        for row in entry.objects:
            properties = {**(entry.properties or {}), **(row.properties or {})}
            yield row._replace(label=row.label or entry.label, properties=properties)


def value_of(heading: str) -> Callable[[Entry], str | None]:
    def value(entry: Entry) -> str | None:
        text = (entry.properties or {}).get(heading, "")
        if "\ufffd" in text:
            raise DatasetError(
                f"{entry.source}: the {heading} of item {entry.item or 1} is not UTF-8; "
                "save the file as UTF-8, or give a shapefile its .cpg"
            )
        return label_value(text)

    return value
