"""Line charts as SVG, for pages and for files."""

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup

from wenlei.analysis.templates import render

Points = Sequence[tuple[float, float]]

#: Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 464, 36, 276


def _ticks(values: Sequence[float]) -> list[float]:
    """About five round numbers that span the values."""
    low, high = min(values, default=0), max(values, default=1)
    high = high if high > low else low + 1
    magnitude = 10 ** np.floor(np.log10((high - low) / 6))
    step = next(size * magnitude for size in (1, 2, 5, 10) if (high - low) / (size * magnitude) <= 6)
    return [tick * step for tick in range(int(np.floor(low / step + 1e-6)), int(np.ceil(high / step - 1e-6)) + 1)]


def line_chart(
    title: str, x_label: str, y_label: str, lines: Mapping[str, Points], guides: Mapping[str, Points] | None = None
) -> Markup:
    """A whole SVG document. `guides` are dashed lines to compare with."""
    series = [(name, points, False) for name, points in lines.items()]
    series += [(name, points, True) for name, points in (guides or {}).items()]
    x_ticks, y_ticks = (_ticks([point[axis] for _, points, _ in series for point in points]) for axis in (0, 1))

    def across(x: float) -> float:
        return round(float(np.interp(x, (x_ticks[0], x_ticks[-1]), (_LEFT, _RIGHT))), 1)

    def up(y: float) -> float:
        return round(float(np.interp(y, (y_ticks[0], y_ticks[-1]), (_BOTTOM, _TOP))), 1)

    return Markup(
        render(
            "chart.svg",
            title=title,
            x_label=x_label,
            y_label=y_label,
            box=(_LEFT, _RIGHT, _TOP, _BOTTOM),
            x_ticks=[(f"{tick:g}", across(tick)) for tick in x_ticks],
            y_ticks=[(f"{tick:g}", up(tick)) for tick in y_ticks],
            series=[
                (name, [(across(x), up(y)) for x, y in points], dashed, _COLOURS[index % len(_COLOURS)])
                for index, (name, points, dashed) in enumerate(series)
            ],
        )
    )
