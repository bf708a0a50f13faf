"""What the pictures share: colours, a way to draw a shape, and files."""

import io
import warnings
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Curve

from shapeyard.datasets.pixels.image_file import PICTURE_MARK
from shapeyard.errors import ShapeyardError
from shapeyard.geometry.contour import Outlines
from shapeyard.ragged import Array
from shapeyard.storage.atomic import replacing

INK, SOFT, BODY, RULE = "#1d2530", "#5b6675", "#d9dfe7", "#c5ccd6"
BLUE, RED, ORANGE = "#2563a8", "#c8372d", "#e0701a"

_MAX_POINTS_DRAWN = 4000


class Picture(Figure):
    """A figure that a notebook shows by itself, with no backend chosen."""

    def __init__(self, width: float, height: float) -> None:
        layout = ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.1)
        super().__init__((width, height), dpi=110, facecolor="white", layout=layout)

    def _repr_png_(self) -> bytes:
        png = io.BytesIO()
        self.savefig(png, format="png")
        return png.getvalue()

    def headline(self, text: str) -> None:
        self.suptitle(text, color=INK, fontsize=13, fontweight="bold", parse_math=False)

    def save(self, path: Path) -> None:
        """In the format that the suffix names. The same picture gives the same bytes."""
        # Text stays text in an SVG, so the viewer's fonts supply the scripts that ours lacks.
        style = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "shapeyard"})
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with style, warnings.catch_warnings(), replacing(path) as temporary:
                warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
                kind = path.suffix[1:].lower()
                metadata = {"Software": PICTURE_MARK} if kind == "png" else {"Date": None}
                self.savefig(temporary, format=kind, metadata=metadata)
        except OSError as error:
            raise ShapeyardError(f"cannot write {path}: {error.strerror}") from None


def title(axes: Axes, text: str, size: float = 10.5) -> None:
    axes.set_title(text, color=INK, fontsize=size, parse_math=False)


def caption(axes: Axes, text: str) -> None:
    axes.set_xlabel(text, color=SOFT, fontsize=8.5, parse_math=False)


def as_canvas(axes: Axes, points: Array) -> None:
    """A square round the (row, column) points, with rows running down and no frame."""
    low, high = points.min(axis=0)[::-1], points.max(axis=0)[::-1]
    centre, reach = (low + high) / 2, max((high - low).max(), 1) / 2
    axes.update_datalim([centre - reach, centre + reach])
    axes.set(xticks=[], yticks=[], frame_on=False, aspect="equal")
    axes.yaxis.set_inverted(True)
    axes.margins(0.05)


def draw_shape(axes: Axes, outlines: Outlines, colour: str = BODY) -> None:
    chains = [outlines.points(each) for each in range(len(outlines))]
    rings = [Curve(ring(points[:: len(points) // _MAX_POINTS_DRAWN + 1])) for points in chains]
    whole = Curve.make_compound_path(*rings)
    axes.add_artist(PathPatch(whole, color=colour, linewidth=1, joinstyle="round"))
    as_canvas(axes, np.concatenate(chains))


def ring(points: Array) -> Array:
    """(row, column) points as a closed line of (x, y)."""
    return np.concatenate([points, points[:1]])[:, ::-1]
