"""Draws speed-ups as bars on a logarithmic axis, in SVG."""

import math

ROW, LEFT, TOP = 18, 150, 44
# Pixels for each doubling, and the powers of two that the axis marks.
OCTAVE, POWERS = 90, range(-2, 5)


def position(ratio: float) -> float:
    return LEFT + OCTAVE * (min(max(math.log2(ratio), POWERS[0]), POWERS[-1]) - POWERS[0])


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{words}</text>'


def draw(sets: dict[str, dict[str, float]]) -> str:
    """Each set of kernels maps their names to how many times faster hipemu is."""
    height = TOP + ROW * sum(len(ratios) + 1 for ratios in sets.values())
    shapes = ['<rect width="100%" height="100%" fill="white"/>']
    shapes.append(text(8, 16, "Speed of hipemu on machine code, against Intel's CPU OpenCL on the source"))
    for power in POWERS:
        x, shade = position(2**power), "#333" if power == 0 else "#ddd"
        shapes.append(f'<path d="M{x:.0f} {TOP}V{height}" stroke="{shade}"/>')
        shapes.append(text(x, TOP - 4, f"{2**power:g}×", 'text-anchor="middle"'))
    y = TOP
    for title, ratios in sets.items():
        shapes.append(text(8, y + 13, title, 'font-weight="bold"'))
        y += ROW
        for name, ratio in ratios.items():
            start, end = sorted([position(1), position(ratio)])
            colour = "#2b7bba" if ratio >= 1 else "#d9822b"
            shapes.append(f'<rect x="{start:.0f}" y="{y + 3}" width="{end - start:.0f}" height="12" fill="{colour}"/>')
            shapes += [text(20, y + 13, name), text(end + 4, y + 13, f"{ratio:.1f}")]
            y += ROW
    size = f'width="{position(math.inf) + 40:.0f}" height="{height + 8}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, *shapes, "</svg>\n"])
