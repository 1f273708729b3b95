"""The .gdstudio file: one JSON object with the format version, the experiment and the view."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gdstudio.arrays import Array
from gdstudio.data.dataset import Values
from gdstudio.errors import InputError
from gdstudio.experiment.experiment import Experiment
from gdstudio.experiment.view import View
from gdstudio.files import check_writable, read_bytes, replacing
from gdstudio.work import Work, complete

SUFFIX = ".gdstudio"
VERSION = 1
_LARGE_TABLE = re.compile(rb'"rows": \[([-+.,eE0-9\s\[\]]{100000,})\]')
_INDENT = b"\n" + b" " * 10


class _Versioned(msgspec.Struct):
    version: int


class Saved(_Versioned, forbid_unknown_fields=True):
    experiment: Experiment
    view: View = View()


def encode(experiment: Experiment, view: View) -> Iterator[bytes]:
    """Indented JSON in short pieces, with each row of data on one line. Floats keep every digit."""
    tables: list[Array] = []

    def plain(value: Values | np.generic) -> object:
        if isinstance(value, np.generic):
            return value.item()
        tables.append(value.array)  # set aside, since `format` would give every number a line
        return []

    text = msgspec.json.encode(Saved(VERSION, experiment, view), enc_hook=plain)
    head, *tails = msgspec.json.format(text, indent=2).split(b'"rows": []')
    yield head
    for table, tail in zip(tables, tails, strict=True):
        for at in range(0, len(table), 2000):
            rows = msgspec.json.encode(table[at : at + 2000].tolist())[1:-1]
            yield (b"," if at else b'"rows": [') + _INDENT + rows.replace(b"],", b"]," + _INDENT)
        yield _INDENT[:-2] + b"]" + tail
    yield b"\n"


def decode(content: bytes, name: str) -> tuple[Experiment, View]:
    return complete(decoding(content, name))


def decoding(content: bytes, name: str) -> Work[tuple[Experiment, View]]:
    def line_of(byte: int) -> int:
        return text.encode().count(b"\n", 0, byte) + 1

    def values(_: type, rows: Any) -> Values:
        return Values(tables[rows] if isinstance(rows, str) and rows in tables else _table(rows))

    content, tables = yield from _without_large_tables(content)
    try:
        # Editors may add a byte-order mark or save as UTF-16; `json` knows every JSON encoding.
        text = content.decode(json.detect_encoding(content))
        try:
            version = msgspec.json.decode(text, type=_Versioned).version
        except msgspec.ValidationError as error:
            raise InputError("it gives no whole number as its format version.") from error
        if version != VERSION:
            raise InputError(
                f"its format version is {version}, and this release reads version {VERSION}. "
                "A newer release of gdstudio may open it."
            )
        saved = msgspec.json.decode(text, type=Saved, dec_hook=values)
        saved.experiment.checked()
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"Cannot open the experiment {name}: {error}") from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        reason = re.sub(r"byte (\d+)\)", lambda at: f"line {line_of(int(at[1]))})", str(error))
        raise InputError(f"{name} is damaged or is not an experiment: {reason}") from error
    return saved.experiment, saved.view


def check_saveable(path: Path) -> None:
    if path.suffix.lower() != SUFFIX:
        raise InputError(f"Cannot save to {path}: its name must end in {SUFFIX}.")
    check_writable(path)


def save(path: Path, experiment: Experiment, view: View) -> Work[None]:
    check_saveable(path)
    with replacing(path) as draft, draft.open("wb") as file:
        for piece in encode(experiment, view):
            file.write(piece)
            yield


def load(path: Path) -> tuple[Experiment, View]:
    return decode(read_bytes(path), str(path))


def _table(rows: Any) -> Array:
    try:
        table = msgspec.convert(rows, list[list[float]])
    except msgspec.ValidationError as error:
        raise InputError(f"the rows must hold only numbers ({error})") from error
    if len(set(map(len, table))) > 1:
        raise InputError("every row must have the same number of values")
    return np.array(table)


def _without_large_tables(content: bytes) -> Work[tuple[bytes, dict[str, Array]]]:
    """Read large tables a block at a time, and leave a key in the place of each.

    As one piece, a million rows would take a gigabyte of Python floats and freeze the window.
    """
    tables: dict[str, Array] = {}
    for found in reversed(list(_LARGE_TABLE.finditer(content))):
        blocks, (start, end) = [], found.span(1)
        try:
            while start < end:
                stop = content.find(b"],", start + 200_000, end) + 1 or end
                blocks.append(_table(msgspec.json.decode(b"[" + content[start:stop] + b"]")))
                start = stop + 1
                yield
            tables[key := str(found.start())] = np.vstack(blocks)
        except (msgspec.MsgspecError, ValueError):
            continue  # left in its place, the fault is reported with its line
        lines = b"\n" * content.count(b"\n", *found.span())
        content = (
            content[: found.start()] + f'"rows": "{key}"'.encode() + lines + content[found.end() :]
        )
    return content, tables
