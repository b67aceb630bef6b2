"""How a figure or an animation is to look. The dialog, the flags and the library's keywords all follow from these."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from mcviz.core.errors import InputError
from mcviz.core.params import Choice, Flag, Number, Param, Values, declarations, parse_all

TYPE = 10.0  # Points. Every figure is drawn with this type, and then scaled as a whole.
SIZES = {"auto": "", "slide": "1920x1080", "column": "8.5cm", "page": "17.5cm"}
PIXELS_AN_INCH = 144.0  # 1920 pixels are then as wide as a usual slide.
_PER_INCH = {"px": PIXELS_AN_INCH, "mm": 25.4, "cm": 2.54, "in": 1.0}
_PIXELS, _CENTIMETRES, _ASPECT = (200, 8000), (4, 150), 8  # The limits on a side, and on the ratio of the two.
_LEAST_ROOM = (2.0, 1.4)  # Inches that the smallest plot needs, in type of size TYPE.
_SIDE = r"(\d{1,9}(?:[.,]\d*)?)\s*(px|mm|cm|in)?"


class Size(NamedTuple):
    """Inches. A side that is None follows from the plots."""

    width: float | None = None
    height: float | None = None
    dpi: float = 200.0
    text: str = "auto"


@dataclass(frozen=True)
class SizeParam(Param[Size]):
    def parse(self, value: Any) -> Size:
        if isinstance(value, Size):
            return value
        text = ("x".join(map(str, value)) if isinstance(value, tuple | list) else str(value)).strip().lower()
        if text == "auto":
            return Size()
        if not (found := re.fullmatch(rf"{_SIDE}(?:\s*(?:x|×|\*|by)\s*{_SIDE})?", SIZES.get(text, text))):
            self.refuse(value)
        given = [(found[i], found[i + 1] or found[4] or found[2] or "px") for i in (1, 3) if found[i]]
        sides = [float(number.replace(",", ".")) / _PER_INCH[unit] for number, unit in given]
        in_pixels = any(unit == "px" for _, unit in given)
        low, high = (end / _PER_INCH["px" if in_pixels else "cm"] for end in (_PIXELS if in_pixels else _CENTIMETRES))
        if min(sides) < low - 1e-9 or max(sides) > high + 1e-9 or max(sides) > _ASPECT * min(sides):
            limits = "{:,} to {:,} pixels or {} to {} cm".format(*_PIXELS, *_CENTIMETRES)
            hint = f", as in {text}cm" if in_pixels and max(sides) < low else ""
            raise InputError(
                f"a figure cannot be {text}: each side must be {limits}{hint}, and at most {_ASPECT} times the other"
            )
        dpi = PIXELS_AN_INCH if in_pixels else min(600.0, _PIXELS[1] / 2 / max(sides))
        return Size(sides[0], sides[1] if len(sides) > 1 else None, dpi, text)

    def text(self, value: Any) -> str:
        return value.text

    @property
    def expects(self) -> str:
        return f"{', '.join(SIZES)}, pixels such as 1920x1080, a size such as 12x8cm or 5x3in, or a width alone"


class FigureOptions(Values):
    figure_size = SizeParam("Size", "The size of the figure or animation.", Size())
    type_size: Number = Number("Type size", "In points, where 144 pixels are an inch. By default it suits the size.",
                               None, 4, 96)  # fmt: skip
    caption = Choice("Caption", "What is written under the plots. The file's metadata always has every setting.",
                     "short", {"none": "None", "short": "One line", "full": "Full"})  # fmt: skip
    dark = Flag("Dark", "Use the dark theme.", False)
    transparent = Flag("Transparent background", "Leave the background transparent.", False)
    explain = Flag("Explain the latest step", "Explain the latest step under the plots.", False)


PARAMS = declarations(FigureOptions)


def figure_options(given: Mapping[str, Any]) -> FigureOptions:
    """Checked options. One that is missing or None has its default."""
    parsed = parse_all(PARAMS, {name: value for name, value in given.items() if value is not None})
    options = FigureOptions({param.name: param.default for param in PARAMS} | parsed)
    size, points = options.figure_size, options.type_size
    most = min((TYPE * side / least for side, least in zip(size[:2], _LEAST_ROOM, strict=True) if side), default=0)
    if points and most and points > most:
        raise InputError(
            f"type of {points:g} points leaves no room for a plot at the size {size.text}: use {int(most)} or less"
        )
    return options


def as_texts(options: FigureOptions) -> dict[str, str]:
    """What `figure_options` reads back."""
    return {param.name: param.text(options[param.name]) for param in PARAMS if options[param.name] is not None}


USUAL = figure_options({})
