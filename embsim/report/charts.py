"""What all figures share: a width that suits a phone, colour-blind-safe colours, and text that stays text."""

import io
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

# Okabe and Ito's palette, without its yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, VERMILION = COLOURS[:2]
GREY, LIGHT_GREY = "#6b6b6b", "#c8c8c8"
DASHES = ("-", "--", "-.", ":")
WIDTH = 4.4
_FALLBACK_FONTS = ("Noto Sans", "Noto Sans Devanagari", "Noto Sans Thai", "Noto Sans CJK JP", "Arial Unicode MS")
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # the browser draws the text, in whichever of its fonts has the script
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "legend.fontsize": 8.5,
}
_drawing = threading.Lock()


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    caption: str
    height: float
    draw: Callable[[Any], None]
    """It is given an empty matplotlib figure."""

    def figure(self) -> Any:
        with self._drawn() as figure:
            figure.draw_without_rendering()  # so that the ticks are made in this style too
        # Without pyplot, a notebook does not know how to show a figure.
        vars(figure)["_repr_svg_"] = lambda: self.render("svg").decode()
        return figure

    def render(self, kind: str) -> bytes:
        stream = io.BytesIO()
        with self._drawn() as figure:
            silent = dict.fromkeys(("Date", "Creator", "Format", "Type")) if kind == "svg" else None
            figure.savefig(stream, format=kind, dpi=250, metadata=silent)
        return stream.getvalue()

    @contextmanager
    def _drawn(self) -> Iterator[Any]:
        from matplotlib.figure import Figure

        with _styled(self.name):
            figure = Figure((WIDTH, self.height), layout="constrained")
            self.draw(figure)
            yield figure


def short(text: str, length: int = 22) -> str:
    """Return a label that is cut in the middle, where names differ least, and is free of what XML cannot hold."""
    text = "".join(char if char.isprintable() else " " for char in text)
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-(length - 1) // 2 :]}"


def as_percent(share: float, _position: object = None) -> str:
    """Label a tick with no more digits than it has."""
    return f"{100 * share:g}%"


def legend(figure: Any, handles: Any, labels: Any, columns: int) -> None:
    """Labels are passed outright, because matplotlib would hide any that starts with an underscore."""
    drawn = figure.legend(handles, ["x"] * len(labels), loc="outside upper left", ncols=columns, columnspacing=1.2)
    for text, label in zip(drawn.get_texts(), labels, strict=True):
        text.set_text(label)


@contextmanager
def _styled(name: str) -> Iterator[None]:
    import matplotlib
    from matplotlib.font_manager import fontManager

    installed = set(fontManager.get_font_names())
    fonts = ["DejaVu Sans", *(font for font in _FALLBACK_FONTS if font in installed), "sans-serif"]
    style = {**_STYLE, "font.family": fonts, "svg.hashsalt": name}
    with _drawing, matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield
