"""Unpacks standard input, by docs/pack-format.md alone. Its argument is a folder of decompressors.

It runs decompressors unconfined, so it is only for the tests' own archives.
"""

import hashlib
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path


def require(holds: bool, fault: str) -> None:
    if not holds:
        sys.exit(fault)


class Stream:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    def take(self, count: int) -> bytes:
        require(self.at + count <= len(self.data), "cut short")
        self.at += count
        return self.data[self.at - count : self.at]

    def crc(self) -> int:
        return int.from_bytes(self.take(4), "little")

    def number(self) -> int:
        byte = self.take(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * self.number()


def run(program: bytes, payload: bytes) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "decompress")
        path.write_bytes(program)
        path.chmod(0o700)
        Path(folder, "input").write_bytes(payload)
        with Path(folder, "input").open("rb") as file:
            return subprocess.run([path], stdin=file, env={}, capture_output=True, check=True).stdout


def read_archive(stream: Stream, known: dict[bytes, bytes]) -> bytes:
    start = stream.at
    require(stream.take(5) == b"\x89ARH\x01", "no archive")
    content = program = b""
    while True:
        head = stream.at
        require(stream.take(2) == b"\x89A", "no record")
        kind = stream.take(1)
        require(stream.number() == head - start, "out of place")
        payload_length = stream.number()
        payload_crc = stream.crc() if payload_length else 0
        if kind == b"P":
            _memory, length, sha256 = stream.number(), stream.number(), stream.take(32)
        else:
            require(stream.number() == len(content), "a block is missing")
            length = 0 if kind == b"E" else stream.number()
            crc = stream.crc()
        skip = stream.number() if kind == b"C" else 0
        require(zlib.crc32(stream.data[head : stream.at]) == stream.crc(), "damaged head")
        payload = stream.take(payload_length)
        require(zlib.crc32(payload) == payload_crc, "damaged payload")

        if kind == b"E":
            require(zlib.crc32(content) == crc, "wrong content")
            return content
        if kind == b"P":
            program = zlib.decompress(payload, -15) if payload else known[sha256]
            require(len(program) == length and hashlib.sha256(program).digest() == sha256, "wrong program")
            known[sha256] = program
        else:
            block = run(program, payload)[skip:] if kind == b"C" else zlib.decompress(payload, -15)
            require(len(block) == length and zlib.crc32(block) == crc, "wrong block")
            content += block


def main() -> None:
    files = [path for folder in sys.argv[1:] for path in Path(folder).iterdir()]
    known = {bytes.fromhex(path.name): path.read_bytes() for path in files}
    stream = Stream(sys.stdin.buffer.read())
    sys.stdout.buffer.write(read_archive(stream, known))
    while stream.at < len(stream.data):
        sys.stdout.buffer.write(read_archive(stream, known))


main()
