"""From bytes to a table. The content decides the format, whatever the file is called."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from dataclasses import replace

import charset_normalizer

from circpc_core.data.options import ReadOptions, listed
from circpc_core.data.tables.table import MAX_BYTES, Table, check_size
from circpc_core.data.tables.text_table import parse_text
from circpc_core.data.tables.typed_table import parse_json, parse_parquet
from circpc_core.data.tables.workbook import parse_workbook
from circpc_core.errors import InputError

_NOT_TABLES = {
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(heic|avif)": "an image",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|svg)": "a web page or XML",
    rb"\{\\rtf": "a word-processor document",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "an archive that circpc cannot unpack",
    rb"CDF[\x01\x02\x05]|\x89HDF|RD[AX][23]\n|X\n\0\0\0|SQLite format|MATLAB \d|\x93NUMPY": "a binary data file",
}
_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*([\[\]{"\d-]|null|NaN))')
# A table has too few letters to tell more encodings apart: others take ° and ä for their own characters.
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]
_UNPACKED = "Unpacked, the file is"


def _gunzip(content: bytes) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError("This gzip file is damaged or cut short. Download or compress it again.") from None
    check_size(len(unpacked), _UNPACKED)
    return unpacked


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


def _is_utf8(content: bytes) -> bool:
    return len(content.decode(errors="ignore").encode()) == len(content)


def _to_utf8(content: bytes, encoding: str | None) -> bytes:
    # Arrow reads UTF-8 as it is. The detector is slow on large files, and takes short ones for other encodings.
    if encoding is None and b"\0" not in content[:64] and (content.isascii() or _is_utf8(content)):
        return content.removeprefix(codecs.BOM_UTF8)
    try:
        text = (
            content.decode(encoding)
            if encoding
            else charset_normalizer.from_bytes(content, threshold=1, cp_isolation=_ENCODINGS).best()
        )
    except (LookupError, UnicodeError):
        raise InputError(f"The file cannot be read as {encoding!r} text. Give another --encoding.") from None
    if text is None or (not encoding and re.search(r"[\x01-\x08\ue000-\uf8ff]", str(text)[:4096])):
        raise InputError("This is not a text table, workbook, JSON or Parquet file. Save the data as CSV.")
    return str(text).removeprefix("\ufeff").encode()


def _parse(content: bytes, options: ReadOptions) -> Table:
    if content.startswith(b"\x1f\x8b"):
        content = _gunzip(content)
    if content.startswith(b"PK\x03\x04") and (member := _unzip(content)) is not None:
        content = member
        if content.startswith(b"PK\x03\x04") and _unzip(content) is not None:
            raise InputError("This zip archive holds another. Unpack it and give one table.")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return parse_workbook(content, options)
    if content.startswith(b"PAR1") and b"\0" in content[:4096]:
        return parse_parquet(content)
    for signature, what in _NOT_TABLES.items():
        if re.match(signature, content[:200], re.DOTALL):
            raise InputError(f"This is {what}, not a table. Save the angles as CSV or as a workbook.")
    content = _to_utf8(content, options.encoding)
    if content.startswith(b"```"):
        # Copied from a chat or a README.
        content = b"\n" + content.partition(b"\n")[2].rstrip().removesuffix(b"```")
    return parse_json(content, options.sheet) if _JSON.match(content[:4096]) else parse_text(content, options)


def parse(content: bytes, options: ReadOptions, name: str = "data") -> Table:
    """The table in a file. Only `options.parsing` matters here."""
    check_size(len(content))
    return replace(_parse(content, options), source=name)
