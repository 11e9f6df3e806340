"""Measures programs that write to standard output, launched once for each file.

The file is standard input and the last argument. Ours ignore arguments, and a peer starts sooner if it knows the size.
"""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from rows import Row

Command = Sequence[str | Path]
MOST_RUNS = 5
ENOUGH_S = 1.0


def run_once(command: Command, source: Path) -> tuple[bytes, float]:
    with source.open("rb") as stream:
        process = subprocess.Popen([*command, source], stdin=stream, stdout=subprocess.PIPE)
    assert process.stdout
    with process.stdout:
        output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command[0]} failed on {source}")
    return output, usage.ru_utime + usage.ru_stime


def run_side(command: Command, sources: list[Path], empty: Path) -> tuple[list[bytes], float]:
    """The outputs, and the least CPU time of each, less that of an empty input."""
    launch_s = min(run_once(command, empty)[1] for _ in range(2 * MOST_RUNS))
    outputs, times = zip(*(run_once(command, source) for source in sources), strict=True)
    least = list(times)
    for _ in range(min(MOST_RUNS - 1, int(ENOUGH_S / sum(times)))):
        least = [min(time, run_once(command, source)[1]) for time, source in zip(least, sources, strict=True)]
    return list(outputs), sum(least) - launch_s * len(sources)


def measure(name: str, compress: Command, decompress: Command, files: list[Path], work: Path) -> Row:
    empty = work / "empty"
    empty.write_bytes(b"")
    archives, compress_s = run_side(compress, files, empty)
    stored = [work / f"archive-{index}" for index in range(len(files))]
    for path, archive in zip(stored, archives, strict=True):
        path.write_bytes(archive)
    empty.write_bytes(run_once(compress, empty)[0])
    restored, decompress_s = run_side(decompress, stored, empty)
    if restored != [file.read_bytes() for file in files]:
        raise SystemExit(f"{name} did not give the files back")
    megabytes = sum(map(len, restored)) / 1e6
    speeds = [megabytes / seconds if seconds > 0 else None for seconds in (compress_s, decompress_s)]
    return Row(name, sum(map(len, archives)), speeds[0], speeds[1])
