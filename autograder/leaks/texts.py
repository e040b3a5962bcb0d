"""Get the text out of a file, whatever it is called: a notebook, a web page, a PDF, an archive."""

import bz2
import contextlib
import gzip
import html
import io
import json
import logging
import lzma
import mimetypes
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from autograder.notebook.files import MAX_BYTES

LARGEST_SCRIPT = 1_000_000  # bytes; a larger file is data, unless it is a notebook or a page
HEAD = 20_000  # bytes that are read of a data file
MOST_MEMBERS = 500
MOST_NESTED = 3
MOST_PAGES = 100
PRINTABLE = re.compile(rb"[\t\n\r -~]{8,}")
DATA_SUFFIXES = (".csv", ".tsv", ".npy", ".parquet")
DOCUMENT = re.compile(rb'"cell_type"|"cells"|<html|<!doctype html', re.IGNORECASE)
MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|\x1b\[[\d;]*m")  # a tag, or a terminal's colour
COMPRESSIONS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
# zipfile raises RuntimeError for a password, and for a method that it does not know.
DAMAGED = (
    *(OSError, EOFError, ValueError, RuntimeError),
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
)


def unpacked(name: str, content: bytes, depth: int = 0) -> Iterator[tuple[str, bytes]]:
    """Yield the file, and then each file inside it if it is an archive."""
    yield name, content
    with contextlib.suppress(*DAMAGED):
        for member, inner in islice(members_of(content), MOST_MEMBERS * (depth < MOST_NESTED)):
            yield from unpacked(f"{name}/{member}" if member else name, inner, depth + 1)


def members_of(content: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield an archive's files by name. A PDF's text, or a compressed file, has no name."""
    file = io.BytesIO(content)
    if content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(file) as archive:
            # Notebooks and scripts first, in case thousands of data files come before them.
            for name in sorted(archive.namelist(), key=lambda name: "py" not in name):
                if not is_data(name):
                    with archive.open(name) as member:
                        yield name, member.read(MAX_BYTES)
    elif content.startswith(b"ustar", 257):
        with tarfile.open(fileobj=file) as tar:
            for entry in tar:
                if entry.isfile() and not is_data(entry.name) and (part := tar.extractfile(entry)):
                    yield entry.name, part.read(MAX_BYTES)
    elif content.startswith(b"%PDF"):
        yield "", "\n".join(pages_of(file)).encode(errors="replace")
    for signature, open_compressed in COMPRESSIONS.items():
        if content.startswith(signature):
            yield "", open_compressed(file).read(MAX_BYTES)


def pages_of(pdf: io.BytesIO) -> Iterator[str]:
    """Yield the text of each page, as far as the file can be read."""
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    with contextlib.suppress(Exception):  # pypdf meets a damaged file with errors of any type
        for page in islice(pypdf.PdfReader(pdf).pages, MOST_PAGES):
            yield page.extract_text()


def is_media(name: str) -> bool:
    kind = mimetypes.guess_type(name)[0] or ""
    return kind.startswith(("image/", "audio/", "video/")) and "svg" not in kind


def is_data(name: str) -> bool:
    return is_media(name) or name.lower().endswith(DATA_SUFFIXES)


def texts_in(name: str, content: bytes) -> Iterator[tuple[str, str]]:
    """Yield each place in a file, and its text. A notebook's places are its cells."""
    if is_media(name):
        return
    is_large = len(content) > LARGEST_SCRIPT or is_data(name)
    if is_large and not DOCUMENT.search(content[:HEAD].replace(b"\0", b"")):
        content = content[:HEAD]
    for decoded in decodings_of(content):
        for place, text in parts_of(decoded):
            yield name + place, text
            if "</" in text or "\x1b" in text:
                yield name + place, html.unescape(MARKUP.sub("", text))


def decodings_of(content: bytes) -> Iterator[str]:
    """Yield a text file's text, and the readable runs of a binary one."""
    encoding = json.detect_encoding(content)
    is_binary = b"\0" in content  # or UTF-16, which a binary file can resemble
    if not is_binary or not encoding.startswith("utf-8"):
        yield content.decode(encoding, errors="replace")
    if is_binary:
        yield b"\n".join(PRINTABLE.findall(content)).decode()


def parts_of(text: str) -> list[tuple[str, str]]:
    """Split a notebook into its cells and its metadata. Any other text is one part."""
    with contextlib.suppress(ValueError, RecursionError):
        match json.loads(text.removeprefix("\ufeff")):
            case {"cells": list(cells), **rest}:
                parts = [(f", cell {n},", strings_in(cell)) for n, cell in enumerate(cells, 1)]
                return [*parts, ("", strings_in(rest))]
    # A damaged notebook, or an editor's swap file, still has its lines in JSON's form.
    unescaped = text.replace("\\n", "\n").replace('\\"', '"')
    return [("", each) for each in dict.fromkeys([text, unescaped])]


def strings_in(data: Any) -> str:
    """Join all the strings in some JSON, each on a new line."""
    if isinstance(data, dict):
        data = list(data.values())
    if isinstance(data, list):
        return "\n".join(map(strings_in, data))
    return data if isinstance(data, str) else ""
