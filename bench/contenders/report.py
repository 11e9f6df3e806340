"""The table and the chart."""

import math
from html import escape

from rows import Row, zstd_size

Results = dict[str, list[Row]]
LINE, NAMES_END, BARS_AT, BAR_OF_ZSTD, LONGEST_BAR, SPEEDS_AT, DECADE, WIDTH = (
    17,
    170,
    180,
    200,
    1.3,
    520,
    70,
    900,
)
OURS, PEERS = "#1f6feb", "#8c959f"


def speed_text(mb_s: float | None) -> str:
    return "" if mb_s is None else f"{mb_s:,.0f}" if mb_s >= 10 else f"{mb_s:.2g}"


def table(results: Results) -> str:
    lines = [
        "| Set | Codec | Bytes | Of zstd | Compress, MB/s | Decompress, MB/s | `pack --thin` | `pack` |",
        "|---|---|--:|--:|--:|--:|--:|--:|",
    ]
    for name, rows in results.items():
        for row in rows:
            cells = [f"`{name}`" if row is rows[0] else "", f"**{row.name}**" if row.is_ours else row.name]
            cells += [f"{row.size:,}", f"{row.size / zstd_size(rows):.3f}"]
            cells += [speed_text(row.compress_mb_s), speed_text(row.decompress_mb_s)]
            cells += [f"{size:,}" if size else "" for size in (row.thin_size, row.packed_size)]
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 4}" {style}>{escape(words)}</text>'


def speed_x(mb_s: float) -> float:
    return SPEEDS_AT + DECADE * min(max(math.log10(mb_s) + 1, 0), 5)


def row_marks(row: Row, ratio: float, y: int) -> list[str]:
    colour = OURS if row.is_ours else PEERS
    length = BAR_OF_ZSTD * min(ratio, LONGEST_BAR)
    marks = [
        text(NAMES_END, y, row.name, 'text-anchor="end"'),
        f'<rect x="{BARS_AT}" y="{y - 6}" width="{length:.0f}" height="12" fill="{colour}"/>',
        text(BARS_AT + length + 4, y, f"{ratio:.2f}" + " →" * (ratio > LONGEST_BAR)),
    ]
    for mb_s, fill in ((row.compress_mb_s, "white"), (row.decompress_mb_s, colour)):
        if mb_s:
            marks.append(f'<circle cx="{speed_x(mb_s):.0f}" cy="{y}" r="4" fill="{fill}" stroke="{colour}"/>')
    return marks


def chart(results: Results) -> str:
    marks = [
        text(BARS_AT, 14, "Size, as a share of zstd's"),
        text(SPEEDS_AT, 14, "MB/s: ○ compress, ● decompress"),
    ]
    y = 2 * LINE
    for name, rows in results.items():
        y += LINE + 6
        marks.append(text(8, y, name, 'font-weight="bold"'))
        for row in rows:
            y += LINE
            marks += row_marks(row, row.size / zstd_size(rows), y)
    grid = []
    for mb_s in (0.1, 1, 10, 100, 1000, 10000):
        grid.append(f'<path d="M{speed_x(mb_s):.0f} 44V{y + 8}" stroke="#d8dee4"/>')
        grid.append(text(speed_x(mb_s), 34, f"{mb_s:,}", 'text-anchor="middle"'))
    size = f'width="{WIDTH}" height="{y + LINE}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([start, f'<rect {size} fill="white"/>', *grid, *marks, "</svg>\n"])
