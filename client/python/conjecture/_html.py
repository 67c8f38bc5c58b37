"""How values look in a notebook. Users' text stays text."""

from __future__ import annotations

import base64
import html
from collections.abc import Sequence

_SHOWN_ROWS = 50
_SHOWN_CHARACTERS = 400


def block(*parts: str) -> str:
    """Join HTML, and keep MathJax from taking dollar signs for formulas."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def paragraph(text: str) -> str:
    return f"<p>{html.escape(text)}</p>"


def image(svg: str | None) -> str:
    """As an image, a picture's styles and ids stay apart from those of other pictures."""
    if not svg:
        return ""
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
    return f'<img src="{source}" alt="automaton" style="max-width:100%;background:white">'


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    if not rows:
        return ""
    head = "".join(f'<th style="text-align:left">{html.escape(name)}</th>' for name in header)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows[:_SHOWN_ROWS])
    rest = paragraph(f"and {len(rows) - _SHOWN_ROWS:,} more") if len(rows) > _SHOWN_ROWS else ""
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{rest}"


def _cell(value: object) -> str:
    if isinstance(value, int):
        return f"<td>{value:,}</td>"
    text = "" if value is None else str(value).encode(errors="backslashreplace").decode()
    if len(text) > _SHOWN_CHARACTERS:
        text = text[:_SHOWN_CHARACTERS] + "…"
    return f'<td style="text-align:left;font-family:monospace;white-space:pre-wrap">{html.escape(text)}</td>'
