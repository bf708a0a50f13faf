"""Listing each region of a label image as a shape."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from shapeyard.datasets.entry import Content, Entry, Skipped
from shapeyard.datasets.files.file import split_name
from shapeyard.datasets.layout.contents import Contents
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.objects.counting import Count
from shapeyard.datasets.objects.inventory import Inventory
from shapeyard.datasets.options import Decoding
from shapeyard.datasets.pixels.foreground_mask import ForegroundMask
from shapeyard.datasets.pixels.label_images import LabelImage, Likeness, is_numbered
from shapeyard.errors import UnusableShapeError


def split_label_images(contents: Contents, *, asked: bool) -> None:
    """Split the label images, or with ``asked`` all images. This has to read every picture."""
    contents.entries[:] = [
        each for entry in contents.entries for each in _split(contents, entry, asked=asked)
    ]
    contents.photographs |= (micrographs := _micrographs(contents))
    contents.remove(micrographs)


def _split(contents: Contents, entry: Entry, *, asked: bool) -> Iterator[Entry]:
    values = []
    if entry.content is Content.PIXELS:
        try:
            with blaming_the_file("unusable pixel values"):
                found = contents.label_image(entry)
                is_known = asked or entry.source in contents.exports.label_images
                if found and (is_known or _belongs(found)) and not _is_unnumbered(found):
                    found.regions.check_size()
                    values = found.regions.labels
        except UnusableShapeError as error:
            contents.skipped.append(Skipped(entry.source, entry.item, str(error)))
            return
    image = f"{entry.source}#{entry.item}"
    for value in values:
        item = posixpath.join(entry.item, str(value))
        yield replace(entry, item=item, image=image, region=value, content=Content.REGION)
    if not values:
        yield entry


def _is_unnumbered(found: LabelImage) -> bool:
    """Tell whether it is a plain mask of several objects, which are cut like those of a scan."""
    if len(found.regions.labels) != 1:
        return False
    count = Inventory(ForegroundMask(found.regions.foreground), Decoding()).count
    return count in (Count.SEVERAL, Count.UNCLEAR)


def _belongs(found: LabelImage) -> bool:
    """Tell whether it is a label image, or in a set of them, one of a single or of tiny regions."""
    regions = found.regions
    if found.likeness is not Likeness.UNLIKE:
        return True
    is_clean = len(regions.labels) == 1 or regions.foreground.mean() < 0.5
    return is_numbered(regions) and bool(is_clean)


def _micrographs(contents: Contents) -> set[str]:
    """Find well.tif beside the label image well_stardist.png, whatever tool made that."""
    split = {entry.source for entry in contents.entries if entry.content is Content.REGION}
    starts = set()
    for folder, stem, _ in map(split_name, split):
        starts |= {(folder, stem[: match.start()]) for match in re.finditer(r"[-_. ]\D|$", stem)}
    pictures = {entry.source for entry in contents.entries if entry.content is Content.PIXELS}
    return {name for name in pictures - split - contents.named if split_name(name)[:2] in starts}
