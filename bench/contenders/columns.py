"""pcodec and OpenZL take typed columns, so this parses a CSV file for them, and gives each column its best form.

Only the values are counted, and not how they were written. So these sizes are a little too kind, and have no speed.
"""

import csv
import lzma
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy
import openzl.ext as zl  # type: ignore[import-untyped]
import pcodec  # type: ignore[import-untyped]
from rows import Row

Array = numpy.ndarray[Any, Any]
MOST_DECIMALS = 9


def forms(cells: list[str]) -> Iterator[tuple[Array, int]]:
    """Each array that can stand for a column, with the size of what it needs besides."""
    names, indices = numpy.unique(cells, return_inverse=True)
    listed = lzma.compress("\n".join(names).encode(), lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2}])
    yield indices.astype("uint32"), len(listed)
    try:
        numbers = numpy.array(["nan" if cell == "NA" else cell for cell in cells], dtype="float64")
    except ValueError:
        if all(cell[4:5] == "-" for cell in cells):
            yield numpy.array([cell.rstrip("Z") for cell in cells], dtype="datetime64[s]").astype("int64"), 0
        return
    yield numbers, 0
    numbers = numpy.nan_to_num(numbers, nan=numpy.nanmin(numbers) - 1)
    for decimals in range(MOST_DECIMALS + 1):
        scaled = numpy.round(numbers * 10**decimals)
        if (scaled / 10**decimals == numbers).all() and abs(scaled).max() < 2**53:
            yield scaled.astype("int32" if abs(scaled).max() < 2**31 else "int64"), 0
            return


def pcodec_size(values: Array) -> int:
    return len(pcodec.standalone.simple_compress(values, pcodec.ChunkConfig(compression_level=12)))


def openzl_size(values: Array) -> int:
    compressor = zl.Compressor()
    field_lz = zl.graphs.FieldLz()(compressor)
    planes = zl.nodes.TransposeSplit()(compressor, zl.graphs.Compress())
    plain = [field_lz, planes, zl.nodes.RangePack()(compressor, field_lz)]
    deltas = [zl.nodes.DeltaInt()(compressor, zl.nodes.Zigzag()(compressor, graph)) for graph in plain]
    tokens = zl.nodes.Tokenize(type=zl.Type.Numeric, sort=True)
    tokenized = [tokens(compressor, deltas[0], graph) for graph in (field_lz, deltas[0])]
    compressor.select_starting_graph(zl.graphs.BruteForce(plain + deltas + tokenized)(compressor))
    context = zl.CCtx()
    context.ref_compressor(compressor)
    context.set_parameter(zl.CParam.FormatVersion, zl.MAX_FORMAT_VERSION)
    return len(context.compress([zl.Input(zl.Type.Numeric, values.view(f"uint{8 * values.itemsize}"))]))


def measure_columns(files: list[Path]) -> list[Row]:
    columns: list[list[tuple[Array, int]]] = []
    for file in files:
        _header, *rows = csv.reader(file.read_text().splitlines())
        columns += [list(forms(list(cells))) for cells in zip(*rows, strict=True)]

    def total(size: Callable[[Array], int]) -> int:
        return sum(min(size(values) + besides for values, besides in column) for column in columns)

    return [Row("OpenZL, on columns", total(openzl_size)), Row("pcodec, on columns", total(pcodec_size))]
