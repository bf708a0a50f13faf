"""What a user may say about how images are cut into shapes."""

import re
from enum import StrEnum

from pydantic import Field, field_validator

from shapeyard.parameters import Settings

_UNITS = ("nm", "um", "mm", "cm", "m", "km", "in")
_MILLIMETRES_PER_INCH = 25.4
_QUANTITY = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?)\s*([a-z]+)", re.ASCII)


class Objects(StrEnum):
    """How many shapes an image holds."""

    AUTO = "auto"
    ONE = "one"
    EACH = "each"
    LARGEST = "largest"


class Cutting(Settings):
    """How the pixels of an image become shapes."""

    objects: Objects = Field(
        Objects.AUTO,
        description="one: an image is one shape. each: each object in it is a shape. "
        "largest: only its largest object is. auto splits images of several like objects.",
    )
    separate: bool | None = Field(
        None, description="Part rounded objects that touch, such as seeds or cells."
    )
    fill_holes: bool | None = Field(
        None, description="Fill the inside of hatched drawings and of pale-centred cells."
    )
    threshold: float | None = Field(
        None,
        description="The grey value, in the image's own range, that parts shapes from the ground.",
    )
    min_area: float | None = Field(
        None, ge=0, description="The area of the smallest object, in pixels."
    )
    pixel_size: str | None = Field(
        None, description="The side of a pixel, such as 0.085mm or 300dpi, for real measures."
    )

    @field_validator("pixel_size")
    @classmethod
    def _is_a_length(cls, text: str | None) -> str | None:
        if text is not None:
            parse_pixel_size(text)
        return text

    def over(self, remembered: Cutting) -> Cutting:
        """Return these settings, with a model's own in place of those that were not given.

        The pixel size is not taken over, since new images may have another.
        """
        given = self.model_dump(include=set(Cutting.model_fields), exclude_defaults=True)
        return Cutting(**remembered.model_dump(exclude={"pixel_size"}) | given)


def parse_pixel_size(text: str) -> tuple[float, str]:
    """Return the side of a pixel and its unit. A resolution in dpi gives millimetres."""
    # The micro sign and the Greek letter mu look alike, and casefold() makes them one.
    match = _QUANTITY.fullmatch(text.strip().casefold().replace("\N{GREEK SMALL LETTER MU}", "u"))
    if not match or match[2] not in (*_UNITS, "dpi") or float(match[1]) == 0:
        raise ValueError(
            f"give a number above 0 and one of {', '.join(_UNITS)} or dpi, such as 0.085mm"
        )
    number, unit = float(match[1]), match[2]
    return (_MILLIMETRES_PER_INCH / number, "mm") if unit == "dpi" else (number, unit)
