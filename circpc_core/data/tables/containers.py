"""From bytes to a table. The content decides the format, whatever the file is called."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from dataclasses import replace
from typing import Any

import chardet

from circpc_core.data.options import Question, ReadOptions, listed
from circpc_core.data.tables.stacks import parse_stack
from circpc_core.data.tables.statistical.files import parse_statistical
from circpc_core.data.tables.table import MAX_BYTES, Table, check_size
from circpc_core.data.tables.typed_table import parse_json, parse_parquet
from circpc_core.data.tables.workbook import parse_workbook
from circpc_core.errors import InputError

_NOT_TABLES = {
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(heic|avif)": "an image",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|svg)": "a web page or XML",
    rb"\{\\rtf": "a word-processor document",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "an archive that circpc cannot unpack",
    rb"CDF[\x01\x02\x05]|\x89HDF|SQLite format|MATLAB \d|\x93NUMPY": "a binary data file",
}
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")
_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*([\[\]{"\d-]|null|NaN))')
# A table has too few letters to tell more encodings apart: others take ° and ä for their own characters.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251"]
_COMPRESSED: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, rb"\xfd7zXZ": lzma}
_UNPACKED = "Unpacked, the file is"


def _decompressed(content: bytes) -> bytes:
    if library := next((own for start, own in _COMPRESSED.items() if re.match(start, content)), None):
        try:
            content = library.open(io.BytesIO(content)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error, lzma.LZMAError, MemoryError):
            raise InputError(
                "This compressed file is damaged or cut short. Download or save it again."
            ) from None
        check_size(len(content), _UNPACKED)
    return content


def _unzip(content: bytes) -> bytes | None:
    """The one file in a zip archive, or None if the archive is a workbook."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        check_size(sum(member.file_size for member in archive.infolist()), _UNPACKED)
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if {"[Content_Types].xml", "content.xml"} & set(names):
            return None
        if len(names) == 1:
            # Only these two can be unpacked a piece at a time, whatever size the archive claims.
            if archive.getinfo(names[0]).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(
                    "This zip archive uses an unusual compression. Unpack it and give the table."
                )
            return archive.open(names[0]).read(MAX_BYTES)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, UnicodeError):
        raise InputError("This workbook or zip archive is damaged or cut short. Save it again.") from None
    raise InputError(f"This zip archive holds {listed(names) or 'nothing'}. Unpack it and give one table.")


def _to_utf8(content: bytes, encoding: str | None) -> bytes:
    if not encoding and content.isascii() and not _CONTROL.search(content, 0, 2**16):
        return content
    encoding = encoding or chardet.detect(content, max_bytes=2**20, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError("This is not a text table, or another format that circpc reads. Save it as CSV.")
    try:
        return content.decode(encoding).removeprefix("\ufeff").encode()
    except (LookupError, UnicodeError):
        remedy = "Give another --encoding, such as cp1252."
        raise Question(f"The file is not all {encoding!r} text.", remedy, "encoding") from None


def _parse(content: bytes, options: ReadOptions) -> Table:
    content = _decompressed(content)
    if content.startswith(b"PK\x03\x04") and (member := _unzip(content)) is not None:
        content = _decompressed(member)
        if content.startswith(b"PK\x03\x04") and _unzip(content) is not None:
            raise InputError("This zip archive holds another. Unpack it and give one table.")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return parse_workbook(content, options)
    if content.startswith(b"PAR1") and b"\0" in content[:4096]:
        return parse_parquet(content)
    if (table := parse_statistical(content, options)) is not None:
        return table
    for signature, what in _NOT_TABLES.items():
        if re.match(signature, content[:200], re.DOTALL):
            raise InputError(f"This is {what}, not a table. Save the angles as CSV or as a workbook.")
    if content.endswith((b"\x1a", b"\0\0\0\0")):
        # Old programs and loggers pad the end of a file.
        content = content.rstrip(b"\x1a\0")
    content = _to_utf8(content, options.encoding)
    if content.startswith(b"```"):
        # Copied from a chat or a README.
        content = b"\n" + content.partition(b"\n")[2].rstrip().removesuffix(b"```")
    return (
        parse_json(content, options.sheet) if _JSON.match(content[:4096]) else parse_stack(content, options)
    )


def parse(content: bytes, options: ReadOptions, name: str = "data") -> Table:
    """The table in a file. Only `options.parsing` matters here."""
    check_size(len(content))
    return replace(_parse(content, options), source=name)
