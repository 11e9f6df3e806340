"""What is measured of one codec on one set."""

from dataclasses import dataclass


@dataclass
class Row:
    name: str
    size: int
    compress_mb_s: float | None = None
    decompress_mb_s: float | None = None
    is_ours: bool = False
    # Through `arh pack --thin`, and through plain `arh pack`.
    thin_size: int | None = None
    packed_size: int | None = None


def zstd_size(rows: list[Row]) -> int:
    return min(row.size for row in rows if row.name.startswith("zstd -19"))
