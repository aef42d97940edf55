"""A self-contained HTML page. All text passes through `escape`; nothing is fetched or run."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from deapclust.reports.figures import new_figure, render

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2329; background: #fff; max-width: 58rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h2 { border-top: 1px solid #d8dde2; padding-top: 1rem; margin-top: 2rem; }
.lead { font-size: 1.2rem; }
.warning { background: #fff4e5; border-left: 4px solid #c8501e; padding: .5rem .8rem; }
.scroll { overflow-x: auto; margin: .8rem 0; }
table { border-collapse: collapse; font-size: .9rem; overflow-wrap: normal; }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #e3e7eb; text-align: left;
  vertical-align: top; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
.best { font-weight: 700; color: #1f5fa8; }
figure { margin: 1rem 0; } img { max-width: 100%; height: auto; }
figcaption, summary { color: #56616c; font-size: .9rem; } summary { cursor: pointer; }
pre { background: #f3f5f7; padding: .8rem; white-space: pre-wrap; }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Page:
    def __init__(self, title: str) -> None:
        self._title, self._parts = escape(title), [f"<h1>{escape(title)}</h1>"]

    def heading(self, text: str, level: int = 2) -> None:
        self._parts.append(f"<h{level}>{escape(text)}</h{level}>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def lead(self, text: str) -> None:
        self._parts.append(f'<p class="lead">{escape(text)}</p>')

    def warning(self, text: str) -> None:
        self._parts.append(f'<p class="warning">{escape(text)}</p>')

    def bullets(self, items: Iterable[str]) -> None:
        self._parts.append(f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>")

    def code(self, text: str) -> None:
        self._parts.append(f"<pre>{escape(text)}</pre>")

    @contextmanager
    def folded(self, summary: str, start_open: bool = False) -> Iterator[None]:
        self._parts.append(f"<details{' open' * start_open}><summary>{escape(summary)}</summary>")
        yield
        self._parts.append("</details>")

    def plot(
        self,
        draw: Callable[..., Any],
        *data: Any,
        about: str,
        width: float = 6,
        height: float = 3.8,
    ) -> None:
        figure, (ax,) = new_figure(1, width, height)
        draw(*data, ax=ax)
        picture = b64encode(render(figure)).decode()
        self._parts.append(
            f'<figure><img width="{round(96 * width)}" alt="{escape(about)}" '
            f'src="data:image/png;base64,{picture}"><figcaption>{escape(about)}</figcaption></figure>'
        )

    def table(self, frame: pd.DataFrame, best: str | None = None, digits: str = ".4g") -> None:
        """`best` is "max" or "min", to mark that number in each row."""
        numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
        styles = np.where(numeric, "number", "text").tolist()
        head = "".join(
            f'<th class="{style}">{escape(str(name))}</th>'
            for style, name in zip(styles, frame, strict=True)
        )
        winners = frame.loc[:, numeric].agg(best, axis=1) if best else np.full(len(frame), np.nan)

        def cell(value: object, style: str, winner: float) -> str:
            style += " best" * ties(value, winner)
            return f'<td class="{style}">{escape(cell_text(value, digits))}</td>'

        body = [
            "".join(cell(value, style, winner) for value, style in zip(row, styles, strict=True))
            for row, winner in zip(frame.itertuples(index=False), winners, strict=True)
        ]
        rows = "</tr>\n<tr>".join([head, *body])
        self._parts.append(f'<div class="scroll"><table><tr>{rows}</tr></table></div>')

    def html(self) -> str:
        body = "\n".join(self._parts)
        return (
            f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{self._title}</title><style>{_STYLE}</style></head>\n<body>\n{body}\n</body></html>\n"
        )


def ties(value: object, winner: float) -> bool:
    return isinstance(value, float) and bool(np.isclose(value, winner, rtol=1e-9, atol=1e-12))


def cell_text(value: object, digits: str = ".4g") -> str:
    if not isinstance(value, float):
        return str(value)
    if np.isnan(value):
        return ""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:{digits}}"
