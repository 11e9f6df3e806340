#!/usr/bin/env python3
"""Prints the tables of docs/gzip.md: contenders/gzip's levels beside other DEFLATE encoders, on a folder's files.

Needs arh, gzip, prlimit, libdeflate-gzip, zopfli and vgzip on the PATH, and libz-ng.so.2 where the loader finds it.
"""

import argparse
import ctypes
import math
import os
import shutil
import struct
import subprocess
import tempfile
import time
import zlib
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "contenders/gzip"
LEVELS = (1, 2, 3, 4)
GZIP_WRAPPER = 31  # zlib's name for a 32 KiB window and a gzip header
LARGE_BYTES = 300_000_000
ADDRESS_SPACE = 128 << 20

# Takes a file, and returns its gzip stream and the CPU seconds that this took.
Encode = Callable[[Path], tuple[bytes, float]]


@dataclass
class Encoder:
    name: str
    encode: Encode
    runs_once: bool = False
    sizes: dict[Path, int] = field(default_factory=dict)
    seconds: dict[Path, float] = field(default_factory=dict)

    def measure(self, file: Path) -> None:
        """Keeps the least time, because noise only adds to it."""
        if self.runs_once and file in self.sizes:
            return
        stream, seconds = self.encode(file)
        if file not in self.sizes:
            restored = subprocess.run(["gzip", "-d"], input=stream, stdout=subprocess.PIPE, check=True).stdout
            if restored != file.read_bytes():
                raise SystemExit(f"gzip -d does not restore {file} from {self.name}")
        self.sizes[file] = len(stream)
        self.seconds[file] = min(seconds, self.seconds.get(file, math.inf))


def program(*command: str | Path) -> Encode:
    def encode(file: Path) -> tuple[bytes, float]:
        with file.open("rb") as source, tempfile.TemporaryFile() as stream:
            child = subprocess.Popen(command, stdin=source, stdout=stream)
            _, child.returncode, usage = os.wait4(child.pid, 0)
            if child.returncode != 0:
                raise SystemExit(f"{command[0]} failed on {file}")
            stream.seek(0)
            return stream.read(), usage.ru_utime + usage.ru_stime

    return encode


def library(compress: Callable[[bytes], bytes]) -> Encode:
    def encode(file: Path) -> tuple[bytes, float]:
        data = file.read_bytes()
        start = time.thread_time()
        stream = compress(data)
        return stream, time.thread_time() - start

    return encode


def zlib_ng(level: int) -> Encode:
    """It has no program, and its one-call function writes zlib's wrapper, which this replaces with gzip's."""
    function = ctypes.CDLL("libz-ng.so.2").zng_compress2

    def compress(data: bytes) -> bytes:
        room = ctypes.create_string_buffer(2 * len(data) + 1024)
        length = ctypes.c_size_t(len(room))
        if function(room, ctypes.byref(length), data, ctypes.c_size_t(len(data)), level) != 0:
            raise SystemExit("zlib-ng failed")
        return ctypes.string_at(room, length.value)

    def encode(file: Path) -> tuple[bytes, float]:
        stream, seconds = library(compress)(file)
        data = file.read_bytes()
        header = zlib.compress(b"", wbits=GZIP_WRAPPER)[:10]
        return header + stream[2:-4] + struct.pack("<II", zlib.crc32(data), len(data)), seconds

    return encode


def peers() -> list[Encoder]:
    """The first is the one that sizes are compared with."""
    entries = {1: 521, 6: 85, 9: 243}
    return [
        Encoder("zlib -6", library(lambda data: zlib.compress(data, 6, GZIP_WRAPPER))),
        *(Encoder(f"libdeflate -{n}", program("libdeflate-gzip", f"-{n}", "-c")) for n in range(1, 13)),
        *(Encoder(f"zlib-ng -{n}", zlib_ng(n)) for n in (1, 2, 6, 9)),
        *(Encoder(f"verified-deflate, entry {entries[n]}", program("vgzip", f"-{n}", "-c")) for n in entries),
        Encoder("zopfli", program("zopfli", "-c", "/dev/stdin"), runs_once=True),
    ]


def arh(*arguments: str | Path) -> None:
    subprocess.run([os.environ.get("ARH", "arh"), *arguments], stdout=subprocess.DEVNULL, check=True)


def build(level: int, work: Path) -> Path:
    sources, programs = work / f"src-{level}", work / f"bin-{level}"
    shutil.copytree(SOURCES, sources)
    settings = sources / "compress/level.h"
    settings.write_text(f"#define LEVEL {level}\n{settings.read_text()}")
    arh("-C", work, "build", "--src", sources, "--out", programs)
    return programs / "compress"


def compare(encoders: list[Encoder], folder: Path, files: list[Path], rounds: int, pool: Executor) -> None:
    def take_turns(file: Path) -> None:
        for encoder in encoders * rounds:
            encoder.measure(file)

    list(pool.map(take_turns, files))

    categories: dict[str, list[Path]] = {}
    for file in files:
        parts = file.relative_to(folder).parts
        categories.setdefault(parts[0] if len(parts) > 1 else ".", []).append(file)
    groups = [files, *categories.values()]
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    print(f"| Encoder | MB/s | Size | {' | '.join(categories)} |\n|---|--:|{'--:|' * len(groups)}")
    for encoder in sorted(encoders, key=lambda encoder: -sum(encoder.sizes.values())):
        ratios = (
            sum(encoder.sizes[f] for f in group) / sum(encoders[0].sizes[f] for f in group)
            for group in groups
        )
        speed = megabytes / sum(encoder.seconds.values())
        print(
            f"| {encoder.name} | {speed:.3g} | {' | '.join(f'{ratio:.4f}' for ratio in ratios)} |", flush=True
        )


def scale(programs: dict[int, Path], files: list[Path], work: Path, pool: Executor) -> None:
    """One large input against one copy of the files. Repeating them does not help DEFLATE, whose window is 32 KiB."""
    once, large = work / "once", work / "large"
    once.write_bytes(b"".join(file.read_bytes() for file in files))
    copies = math.ceil(LARGE_BYTES / once.stat().st_size)
    large.write_bytes(once.read_bytes() * copies)

    def row(level: int) -> str:
        encoder = Encoder(f"level {level}", program("prlimit", f"--as={ADDRESS_SPACE}", programs[level]))
        encoder.measure(once)
        encoder.measure(large)
        size = encoder.sizes[large] / encoder.sizes[once] / copies
        pace = encoder.seconds[large] / encoder.seconds[once] / copies
        return f"| {level} | {size:.4f} | {pace:.2f} |"

    print(f"\n| Level | Size a byte at {large.stat().st_size / 1e6:.0f} MB | Time a byte |\n|--:|--:|--:|")
    print(*pool.map(row, programs), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="each of its subfolders is a category")
    parser.add_argument("--rounds", type=int, default=3, help="timed runs of each encoder but zopfli")
    parser.add_argument("--jobs", type=int, default=1, help="encoders that run at once")
    options = parser.parse_args()
    files = sorted(path for path in options.folder.rglob("*") if path.is_file() and path.stat().st_size)
    if not files or options.rounds < 1:
        parser.error("name a folder that has files, and at least one round")
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(options.jobs) as pool:
        arh("init", work, "--sample", "--format", "gzip", "--start", SOURCES)
        programs = {level: build(level, Path(work)) for level in LEVELS}
        ours = [Encoder(f"**Ours, level {level}**", program(path)) for level, path in programs.items()]
        compare(peers() + ours, options.folder, files, options.rounds, pool)
        scale(programs, files, Path(work), pool)


if __name__ == "__main__":
    main()
