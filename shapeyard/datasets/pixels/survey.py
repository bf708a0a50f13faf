"""What a sample of a set's pictures says about all of them: polarity, label images, objects."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.objects.counting import Count
from shapeyard.datasets.objects.inventory import Inventory
from shapeyard.datasets.objects.options import Objects
from shapeyard.datasets.options import Coordinates, Decoding, Foreground, Instances, Reading, YAxis
from shapeyard.datasets.pixels.grid import thinned_out
from shapeyard.datasets.pixels.label_images import Likeness, as_label_image
from shapeyard.datasets.pixels.mask import mask_of
from shapeyard.datasets.pixels.polarity import Vote, usual_foreground, vote
from shapeyard.datasets.pixels.raster import Raster
from shapeyard.datasets.sampling import SAMPLE_SIZE, spread
from shapeyard.errors import DatasetError, UnusableShapeError

#: The sample ends early after this many pixels.
_PIXEL_BUDGET = 200_000_000
#: So many clear images of the other polarity outweigh a model's memory of its set.
_OUTWEIGHING_VOTES = 20
#: A larger picture is judged by every n-th row and column, since the workers cut it in full.
_JUDGED_PIXELS = 2**20
#: A set's shapes are in pieces if this many of the sample are, and at most that share may be more.
_IN_PIECES, _FEW = 3, 0.25


@dataclass
class Survey:
    """What each picture of the sample showed."""

    votes: list[Vote] = field(default_factory=list)
    cut_outs: int = 0
    label_images: list[Likeness] = field(default_factory=list)
    counts: Counter[Count] = field(default_factory=Counter)

    @property
    def found_instances(self) -> bool:
        """Whether the set holds label images. Those in arbitrary tones count only if many."""
        others = len(self.votes) + self.cut_outs
        return Likeness.SURE in self.label_images or (
            3 * self.label_images.count(Likeness.APART) > others
        )


def survey_of[Item](items: Sequence[Item], raster_of: Callable[[Item], Raster | None]) -> Survey:
    """Look at a sample of some items. ``raster_of`` gives None for those without pixels."""
    survey, pixels = Survey(), 0
    for item in spread(items, SAMPLE_SIZE):
        with suppress(UnusableShapeError), blaming_the_file("unusable pixel values"):
            if pixels > _PIXEL_BUDGET or not (raster := raster_of(item)):
                continue
            pixels += raster.planes[0].size
            if found := as_label_image(raster):
                survey.label_images.append(found.likeness)
            elif raster.is_cut_out:
                survey.cut_outs += 1
            else:
                _judge(raster, survey)
    return survey


def _judge(raster: Raster, survey: Survey) -> None:
    """Add a picture's polarity, and whether it holds several objects."""
    planes = [thinned_out(plane, _JUDGED_PIXELS).copy() for plane in raster.planes]
    cast = None
    try:
        with suppress(UnusableShapeError):
            cast = vote(planes)
        alone = Decoding(cropped=bool(cast and cast.cropped and cast.clear))
        shown = mask_of(Raster(planes, lossy=True), alone)
        # On an unevenly lit ground, one level for the whole picture parts only light from shade.
        if shown.side is not Foreground.AUTO and not (cast and cast.foreground is shown.side):
            cast = Vote(shown.side, clear=True, cropped=False)
    finally:
        survey.votes += [cast] if cast else []
    survey.counts[Inventory(shown, alone).count] += 1


def settle(survey: Survey, reading: Reading, numbering: str | None, trained: Decoding) -> Decoding:
    """Decide how to decode a set, from its sample, the user's options and a model's memory."""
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
    cutting = reading.over(trained.cutting)
    if (
        reading.instances is Instances.NO
        and cutting.objects is Objects.AUTO
        and not cutting.separate
    ):
        cutting = cutting.model_copy(update={"objects": Objects.ONE})  # Each image is a shape.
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
        cutting=cutting,
        in_pieces=trained.in_pieces or (not trained.sheets and _is_in_pieces(survey, cropped)),
        sheets=trained.sheets or (trained == Decoding() and _is_of_sheets(survey.counts)),
    )


def _is_in_pieces(survey: Survey, cropped: bool) -> bool:
    """Return whether pieces are usual. Images that were each cropped to the ink hold one shape."""
    counts = survey.counts
    crowded = counts[Count.UNCLEAR] + counts[Count.SEVERAL]
    usual = counts[Count.PIECES] + cropped * counts[Count.ONE]
    return usual >= _IN_PIECES and crowded <= _FEW * counts.total()


def _is_of_sheets(counts: Counter[Count]) -> bool:
    return 2 * counts[Count.SEVERAL] > counts.total()


def require_clear_objects(survey: Survey, decoding: Decoding) -> None:
    """Stop where many of a set's images could hold either one shape or several."""
    cutting, unclear = decoding.cutting, survey.counts[Count.UNCLEAR]
    is_settled = cutting.objects is not Objects.AUTO or cutting.separate or decoding.sheets
    # With these options, the images are cut otherwise than they were for the survey.
    is_recut = bool(cutting.fill_holes) or (cutting.threshold, cutting.min_area) != (None, None)
    is_recut |= decoding.foreground is not Foreground.AUTO
    if not (is_settled or is_recut) and unclear > _FEW * survey.counts.total():
        total = survey.counts.total()
        images = f"{unclear} of the {total} images looked at" if total > 1 else "the image"
        raise DatasetError(
            f"{images} could hold several objects "
            "(pass --objects each) or one shape in pieces (pass --objects one)"
        )


def merges_instances(reading: Reading, trained: Decoding) -> bool:
    """Return whether a label image is read as one shape."""
    if reading.instances is Instances.AUTO:
        return trained.merge_instances
    return reading.instances is Instances.NO


def polarity(survey: Survey, decoding: Decoding) -> str | None:
    """Return "light", "dark" or "mixed", and None where no picture was seen."""
    for side in (decoding.foreground, decoding.usual_foreground):
        if side is not Foreground.AUTO:
            return side.value
    return "mixed" if survey.votes else None


def polarity_note(survey: Survey, decoding: Decoding) -> str | None:
    """Return a sentence on the set's polarity, and None where no picture was seen."""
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
