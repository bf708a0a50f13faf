"""What a sample of a set's pictures says about all of them: polarity, and label images."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.options import Coordinates, Decoding, Foreground, Instances, Reading, YAxis
from shapeyard.datasets.pixels.label_images import Likeness, as_label_image
from shapeyard.datasets.pixels.mask import is_cut_out
from shapeyard.datasets.pixels.polarity import Vote, usual_foreground, vote
from shapeyard.datasets.pixels.raster import Raster
from shapeyard.datasets.sampling import SAMPLE_SIZE, spread
from shapeyard.errors import UnusableShapeError

Item = TypeVar("Item")

#: The sample ends early after this many pixels.
_PIXEL_BUDGET = 200_000_000
#: So many clear images of the other polarity outweigh a model's memory of its set.
_OUTWEIGHING_VOTES = 20


@dataclass
class Survey:
    votes: list[Vote] = field(default_factory=list)
    cut_outs: int = 0
    label_images: list[Likeness] = field(default_factory=list)

    @property
    def found_instances(self) -> bool:
        """Regions in arbitrary tones count only if many pictures have them."""
        others = len(self.votes) + self.cut_outs
        return Likeness.SURE in self.label_images or (
            3 * self.label_images.count(Likeness.APART) > others
        )


def survey_of(items: Sequence[Item], raster_of: Callable[[Item], Raster | None]) -> Survey:
    survey, pixels = Survey(), 0
    for item in spread(items, SAMPLE_SIZE):
        with suppress(UnusableShapeError), blaming_the_file("unusable pixel values"):
            if pixels > _PIXEL_BUDGET or not (raster := raster_of(item)):
                continue
            pixels += raster.planes[0].size
            if found := as_label_image(raster):
                survey.label_images.append(found.likeness)
            elif is_cut_out(raster):
                survey.cut_outs += 1
            else:
                survey.votes.append(vote(raster.planes))
    return survey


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
        y_axis=trained.y_axis if reading.y_axis is YAxis.AUTO else reading.y_axis,
        coordinates=trained.coordinates
        if reading.coordinates is Coordinates.AUTO
        else reading.coordinates,
        cutting=reading.over(trained.cutting),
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
