"""Measures the contenders beside other compressors, and prints the table of docs/codecs.md.

Needs zstd, xz, bzip3, the packages in requirements.txt, and arh on the PATH or in $ARH.
"""

import argparse
import dataclasses
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import report
from programs import measure
from rows import Row

CONTENDERS = Path(__file__).resolve().parents[2] / "contenders"
# fields runs on every set, and these on the sets that they were made for.
SPECIALISTS = {"flights": "flights", "go-osv": "records"}
ARH = shutil.which(os.environ.get("ARH", "arh")) or "arh"


def files_in(folder: Path) -> list[Path]:
    return sorted((path for path in folder.rglob("*") if path.is_file()), key=bytes)


def split(source: Path, work: Path) -> None:
    for index, file in enumerate(files_in(source)):
        copy = work / ("held-out" if index % 5 == 4 else "public") / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def arh(*arguments: str | Path, path: str = os.environ["PATH"]) -> None:
    subprocess.run([ARH, *arguments], check=True, stdout=sys.stderr, env={**os.environ, "PATH": path})


def packed_size(challenge: Path, files: Path, option: str) -> int:
    with tempfile.TemporaryDirectory() as copies:
        shutil.copytree(files, copies, dirs_exist_ok=True)
        arh("-C", challenge, "pack", "-q", "-r", "--rm", option, copies)
        return sum(file.stat().st_size for file in files_in(Path(copies)))


def measure_contender(name: str, work: Path) -> list[Row]:
    challenge, held_out = work / name, work / "held-out"
    # With no PATH, init finds no peers, which it would otherwise spend minutes on.
    arh(
        "init",
        challenge,
        "--corpus",
        work / "public",
        "--held-out",
        held_out,
        "--start",
        CONTENDERS / name,
        path="",
    )
    programs = challenge / "bin"
    arh("-C", challenge, "build", "--out", programs)
    row = measure(name, [programs / "compress"], [programs / "decompress"], files_in(held_out), work)
    thin, whole = (packed_size(challenge, held_out, option) for option in ("--thin", "--embed"))
    return [dataclasses.replace(row, is_ours=True, thin_size=thin, packed_size=whole)]


def measure_peers(work: Path) -> list[Row]:
    files = files_in(work / "held-out")
    dictionary = str(work / "dictionary")
    # Cutting the files up gives more samples. Which dictionary is better depends on the set.
    with_dictionary = []
    for cut in ([], ["-B16384"]):
        train = ["zstd", "-q", "-f", "--train", *cut, "-r", str(work / "public"), "-o", dictionary]
        if subprocess.run(train, check=False).returncode == 0:
            zstd = ["zstd", "-c", "--single-thread", "--no-check", "--no-dictID", "-D", dictionary]
            with_dictionary.append(
                measure("zstd -19, dictionary", [*zstd, "-19"], [*zstd, "-d"], files, work)
            )
    # A window or block that just holds the largest file loses nothing, and starts sooner.
    mib = max(file.stat().st_size for file in files) // 2**20 + 1
    zstd = ["zstd", "-c", "--single-thread", "--no-check"]
    return [
        measure("zstd -19", [*zstd, "-19"], [*zstd, "-d"], files, work),
        *sorted(with_dictionary, key=lambda row: row.size)[:1],
        measure(
            "xz -9e",
            ["xz", "-c", "-T1", "-Cnone", f"--lzma2=preset=9e,dict={mib}MiB"],
            ["xz", "-c", "-T1", "-d"],
            files,
            work,
        ),
        measure("bzip3", ["bzip3", "-c", "-b", str(min(mib, 511))], ["bzip3", "-c", "-d"], files, work),
    ]


def measure_tables(work: Path) -> list[Row]:
    files = files_in(work / "held-out")
    if any(file.suffix != ".csv" for file in files):
        return []
    from columns import measure_columns

    return measure_columns(files)


def remembered(path: Path, step: Callable[[], list[Row]]) -> list[Row]:
    if not path.exists():
        path.write_text(json.dumps([dataclasses.asdict(row) for row in step()]))
    return [Row(**row) for row in json.loads(path.read_text())]


def measure_set(source: Path, work: Path) -> list[Row]:
    split(source, work)
    names = ["fields", SPECIALISTS[source.name]] if source.name in SPECIALISTS else ["fields"]
    steps = {name: partial(measure_contender, name, work) for name in names}
    steps |= {"peers": partial(measure_peers, work), "tables": partial(measure_tables, work)}
    return [row for name, step in steps.items() for row in remembered(work / f"{name}.json", step)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 bench/contenders", description=__doc__)
    parser.add_argument("sets", type=Path, help="a folder with a folder for each set, of five files or more")
    parser.add_argument("--chart", type=Path, required=True, help="the SVG file to write")
    parser.add_argument("--work", type=Path, help="keeps each result here, so that a stopped run can go on")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = (arguments.work or Path(temporary)).resolve()
        sets = sorted(path for path in arguments.sets.iterdir() if len(files_in(path)) >= 5)
        if not sets:
            parser.error(f"{arguments.sets} has no folder of five files or more")
        results = {path.name: measure_set(path, work / path.name) for path in sets}
    arguments.chart.write_text(report.chart(results))
    print(report.table(results))


if __name__ == "__main__":
    main()
