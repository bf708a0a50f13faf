"""What a sample of a set says about all of it: polarity, label images and chain numbering."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from shapeyard.datasets.contents import Contents, region_entry
from shapeyard.datasets.decode import picture_in
from shapeyard.datasets.entry import Entry
from shapeyard.datasets.forms.kinds import Kind
from shapeyard.datasets.forms.numbering import tell_numbering
from shapeyard.datasets.images.mask import is_cut_out
from shapeyard.datasets.images.picture import Picture
from shapeyard.datasets.images.polarity import Vote, usual_foreground, vote
from shapeyard.datasets.images.regions import instances_in
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.options import Decoding, Foreground, Instances, Reading
from shapeyard.datasets.payload import unpack
from shapeyard.errors import DatasetError, UnusableShapeError

Item = TypeVar("Item")

SAMPLE_SIZE = 64
#: The sample ends early after this many pixels.
_PIXEL_BUDGET = 200_000_000
#: So many clear images of the other polarity outweigh a model's memory of its set.
_OUTWEIGHING_VOTES = 20
_PICTURES = (Kind.IMAGE, Kind.TIFF, Kind.ARRAYS)


@dataclass
class Survey:
    votes: list[Vote] = field(default_factory=list)
    cut_outs: int = 0
    #: For each picture that looks like a label image, whether its regions are numbered.
    label_images: list[bool] = field(default_factory=list)

    @property
    def found_instances(self) -> bool:
        """Regions in arbitrary tones count only if many pictures have them."""
        others = len(self.votes) + self.cut_outs
        return any(self.label_images) or 3 * len(self.label_images) > others


def spread(entries: Sequence[Item], count: int) -> list[Item]:
    """Up to `count` entries from all over the listing, in its order.

    Steps of the golden ratio fall in with no period, such as every second image being inverted.
    """
    if len(entries) <= count:
        return list(entries)
    positions = {int(step * 0.6180339887498949 % 1 * len(entries)) for step in range(count)}
    return [entries[position] for position in sorted(positions)]


def survey_pictures(contents: Contents, entries: list[Entry]) -> Survey:
    pictures = [entry for entry in entries if contents.kinds[entry.file] in _PICTURES]
    return survey_of(pictures, lambda entry: picture_in(contents.payload(entry)))


def survey_of(items: Sequence[Item], picture_of: Callable[[Item], Picture | None]) -> Survey:
    survey, pixels = Survey(), 0
    for item in spread(items, SAMPLE_SIZE):
        with suppress(UnusableShapeError), blaming_the_file("unusable pixel values"):
            if pixels > _PIXEL_BUDGET or not (picture := picture_of(item)):
                continue
            pixels += picture.planes[0].size
            if is_cut_out(picture):
                survey.cut_outs += 1
            elif regions := instances_in(picture):
                survey.label_images.append(regions.numbered)
            else:
                survey.votes.append(vote(picture.planes))
    return survey


def split_instances(contents: Contents, entries: list[Entry], asked: bool) -> Iterator[Entry]:
    """Every label image as its regions. This has to read every picture."""
    for entry in entries:
        values = []
        if contents.kinds[entry.file] in _PICTURES:
            with suppress(UnusableShapeError), blaming_the_file("unusable pixel values"):
                regions = contents.regions(entry)
                if regions and (asked or regions.numbered or regions.look_like_instances()):
                    values = regions.labels
        yield from [region_entry(entry, value) for value in values] or [entry]


def chain_numbering(contents: Contents, entries: list[Entry], expected: str | None) -> str | None:
    chains = [entry for entry in entries if contents.kinds[entry.file] is Kind.CHAINS]
    if not chains:
        return expected
    sample = [unpack(contents.payload(entry))[1] for entry in spread(chains, SAMPLE_SIZE)]
    if numbering := tell_numbering([each for each in sample if each.isdigit()], expected):
        return numbering
    raise DatasetError(
        f"no numbering of directions closes the chains in {chains[0].source}; "
        "pass --chain-numbering, such as e-ccw for Freeman's (0 is east, counter-clockwise)"
    )


def settle(survey: Survey, reading: Reading, numbering: str | None, trained: Decoding) -> Decoding:
    forced, usual = reading.foreground, usual_foreground(survey.votes)
    cropped = 2 * sum(each.cropped for each in survey.votes) > len(survey.votes)
    if trained != Decoding():
        remembered = trained.usual_foreground
        if trained.foreground is not Foreground.AUTO:
            # It is forced again only if the training images, left alone, were read the other way.
            if forced is Foreground.AUTO and remembered not in (
                trained.foreground,
                Foreground.AUTO,
            ):
                forced = trained.foreground
            remembered = trained.foreground
        if sum(each.clear for each in survey.votes) < _OUTWEIGHING_VOTES:
            usual, cropped = remembered, trained.cropped
    return Decoding(
        foreground=forced,
        usual_foreground=usual,
        cropped=cropped,
        merge_instances=merges_instances(reading, trained),
        chain_numbering=numbering,
    )


def merges_instances(reading: Reading, trained: Decoding) -> bool:
    if reading.instances is Instances.AUTO:
        return trained.merge_instances
    return reading.instances is Instances.NO


def polarity(survey: Survey, decoding: Decoding) -> str | None:
    for side in (decoding.foreground, decoding.usual_foreground):
        if side is not Foreground.AUTO:
            return side.value
    return "mixed" if survey.votes else None


def polarity_note(survey: Survey, decoding: Decoding) -> str | None:
    words = {Foreground.LIGHT: "light on dark", Foreground.DARK: "dark on light"}
    if decoding.foreground is not Foreground.AUTO:
        return f"Polarity: {words[decoding.foreground]}, as asked."
    counts = {
        name: sum(each.foreground is side for each in survey.votes if each.clear)
        for side, name in words.items()
    }
    counts["ambiguous alone"] = len(survey.votes) - sum(counts.values())
    counts["carried by transparency"] = survey.cut_outs
    if not any(counts.values()):
        return None
    found = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    note = f"Polarity in a sample of {sum(counts.values())} images: {found}."
    if counts["ambiguous alone"]:
        fallback = words.get(decoding.usual_foreground, "the likelier of the two")
        note += f" Ambiguous images are read as {fallback}."
    if edged := sum(each.edged for each in survey.votes):
        note += (
            f" {edged} may be a drawing within an edge, or a plate with holes; "
            "--foreground names the tone that is the shape."
        )
    return note
