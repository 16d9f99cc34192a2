"""Makes Qt's SVG look the same in every viewer."""

import re

_UNSCALED = 'vector-effect="non-scaling-stroke"'
_GROUP = re.compile(
    r'(<g [^>]*transform="matrix\()([^)]*)(\)"[^>]*>)((?:\s*<(?:path|polyline) [^>]*/>)+\s*</g>)'
)
_OUTLINE = re.compile(r' (?:d|points)="[^"]*"')
_POINT = re.compile(r"([-+.\de]+),([-+.\de]+)")
_FONT = re.compile(r'font-family="([^"]*)"')


def with_fallback_font(svg: str) -> str:
    """Some viewers draw no text in a font that they lack."""
    return _FONT.sub(lambda font: f'font-family="{font[1]!r}, sans-serif"', svg)


def with_plain_strokes(svg: str) -> str:
    """Few viewers keep a line thin under a transform, so such lines are given in pixels."""
    return _GROUP.sub(_in_pixels, svg)


def _in_pixels(group: re.Match[str]) -> str:
    opening, matrix, rest, shapes = group.groups()
    if _UNSCALED not in shapes:
        return group[0]
    a, b, c, d, e, f = map(float, matrix.split(","))

    def moved(point: re.Match[str]) -> str:
        x, y = float(point[1]), float(point[2])
        return f"{a * x + c * y + e:.2f},{b * x + d * y + f:.2f}"

    shapes = _OUTLINE.sub(lambda outline: _POINT.sub(moved, outline[0]), shapes)
    return f"{opening}1,0,0,1,0,0{rest}{shapes.replace(_UNSCALED, '')}"
