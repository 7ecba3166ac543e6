"""One look for every figure. The palette is Okabe and Ito's, and a method keeps its colour and marker."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from survsynth.core.files import PathLike, atomic

REAL_COLOUR = "#222222"
BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, GOLD, GREY = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#8C7A00", "#8A8A8A",
)  # fmt: skip
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GOLD, GREY)
_LOOKS = {
    "cascade": (BLUE, "o"), "survivalgan": (ORANGE, "s"), "privbayes": (GOLD, "v"), "adsgan": (PURPLE, "^"),
    "ctgan": (GREEN, "P"), "tvae": (SKY, "X"), "nflows": ("#5D3A9B", "p"), "bootstrap": (GREY, "*"),
    "dmgp": (BLUE, "o"), "mgp": (SKY, "s"), "cox": (VERMILION, "^"), "fine-gray": (ORANGE, "v"),
    "threshold": (PURPLE, "D"), "deephit": (GREEN, "P"), "xgboost-aft": (GOLD, "X"), "forest": (SKY, "p"),
    "weibull": (ORANGE, "v"), "date": (PURPLE, "D"), "truth": (REAL_COLOUR, "_"),
}  # fmt: skip
_SETTINGS: Any = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "figure.constrained_layout.use": True,
    "text.parse_math": False,  # A user's "$" is a dollar sign.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "survsynth",
}


def look(name: str) -> tuple[str, str]:
    """A colour and a marker. The paper's SurvivalGAN and all its variants share one."""
    return _LOOKS.get(name.removeprefix("synthcity-"), (VERMILION, "D"))


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS):
        yield


def panels(rows: int, columns: int, width: float = 2.1, height: float = 1.9, **options: Any) -> tuple[Figure, Any]:
    figure = Figure((width * columns + 0.4, height * rows + 0.4))
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def save(figure: Figure, path: PathLike) -> None:
    """Without a date inside, so that the same results give the same bytes."""
    with atomic(path) as partial:
        figure.savefig(partial, dpi=150, metadata={"CreationDate": None} if partial.suffix == ".pdf" else None)


def svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return text.getvalue()[text.getvalue().index("<svg") :]


def picture(figure: Figure) -> str:
    """SVG for a page, where the browser, and not our font, draws the text."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        return svg(figure)


def shortened(label: str, width: int = 26, lines: int = 2) -> str:
    return "\n".join(textwrap.wrap(label, width, max_lines=lines, placeholder="…"))
