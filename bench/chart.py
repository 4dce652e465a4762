"""Draws each peer's time as a multiple of Penstock's, on a logarithmic axis."""

import math
from html import escape

_LEFT, _WIDTH, _TOP, _ROW = 250, 860, 58, 24
_TICKS = (0.5, 1, 2, 5, 10, 20, 50)
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")


def svg(cases: dict[str, dict[str, float]]) -> str:
    """`cases` has the ratio of each peer."""
    peers = list(dict.fromkeys(peer for ratios in cases.values() for peer in ratios))
    colours = dict(zip(peers, _COLOURS, strict=False))
    bottom = _TOP + _ROW * len(cases)
    parts = [_text(10, 20, "Each peer's time, divided by Penstock's: further right is slower", "start")]
    for tick in _TICKS:
        stroke = "#000" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{_x(tick)} {_TOP}V{bottom}" stroke="{stroke}"/>')
        parts.append(_text(_x(tick), bottom + 16, "Penstock" if tick == 1 else f"{tick:g}×", "middle"))
    for number, peer in enumerate(peers):
        parts += [_dot(_LEFT + 84 * number, 40, colours[peer]), _text(_LEFT + 84 * number + 9, 44, peer, "start")]
    for number, (case, ratios) in enumerate(cases.items()):
        y = _TOP + _ROW * number + _ROW // 2
        parts += [_text(_LEFT - 12, y + 4, case, "end"), f'<path d="M{_LEFT} {y}H{_x(_TICKS[-1])}" stroke="#eee"/>']
        parts += [_dot(_x(ratio), y, colours[peer]) for peer, ratio in ratios.items()]
    size = f'width="{_WIDTH}" height="{bottom + 28}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])


def _x(ratio: float) -> int:
    """A ratio past the axis lies at its end."""
    share = math.log(ratio / _TICKS[0], _TICKS[-1] / _TICKS[0])
    return _LEFT + round(min(max(share, 0), 1) * (_WIDTH - _LEFT - 24))


def _dot(x: int, y: int, colour: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="5" fill="{colour}" fill-opacity="0.85"/>'


def _text(x: int, y: int, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'
