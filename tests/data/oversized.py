"""Small files that would unpack to far more than the limits allow. Each is made without ever being held whole."""

import bz2
import gzip
import io
import lzma
import struct
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

MB = 2**20


def gzipped(start, repeated, megabytes, end=b""):
    """A gzip file may hold any number of members."""
    block = gzip.compress(repeated * (MB // len(repeated)))
    return gzip.compress(start) + block * megabytes + gzip.compress(end)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        for name, parts in members.items():
            with archive.open(name, "w") as member:
                for part in parts:
                    member.write(part)
    return file.getvalue()


def understated(archive):
    """The last member's size, as both of its headers give it, becomes 100 bytes."""
    content = bytearray(archive)
    local = zipfile.ZipFile(io.BytesIO(archive)).infolist()[-1].header_offset
    for place in (local + 22, content.rindex(b"PK\x01\x02") + 24):
        struct.pack_into("<I", content, place, 100)
    return bytes(content)


def xlsx(*rows):
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": f'<Relationships><Relationship Id="r" Type="{office}/officeDocument" Target="xl/workbook.xml"/>'
        "</Relationships>",
        "xl/workbook.xml": f'<workbook xmlns:r="{office}"><sheets><sheet name="a" sheetId="1" r:id="r"/>'
        "</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": f'<Relationships><Relationship Id="r" Type="{office}/worksheet" Target="a.xml"/>'
        "</Relationships>",
    }
    sheet = [b"<worksheet><sheetData>", *rows, b"</sheetData></worksheet>"]
    return zipped({name: [text.encode()] for name, text in parts.items()} | {"xl/a.xml": sheet})


def ods(rows, columns, cell='office:value-type="float" office:value="10"/>'):
    table = (
        '<office:document-content><office:body><office:spreadsheet><table:table table:name="a">'
        f'<table:table-row table:number-rows-repeated="{rows}">'
        f'<table:table-cell table:number-columns-repeated="{columns}" {cell}</table:table-row>'
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = b"application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": [kind], "META-INF/manifest.xml": [b"<m/>"], "content.xml": [table.encode()]})


def parquet(columns, categories=False):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns), file, store_schema=categories, compression="zstd")
    return file.getvalue()


def repeated_text(rows, length):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), ["x" * length])


def rds(length):
    """R's number for a vector of doubles is 14."""
    return b"X\n" + struct.pack(">5i", 2, 0x40400, 0x20300, 14, length)


def stata_of_repeated_labels():
    file, frame = io.BytesIO(), pd.DataFrame({"dir": np.zeros(60_000, np.int8)})
    frame.to_stata(file, write_index=False, value_labels={"dir": {0: "x" * 30_000}})
    return file.getvalue()


ROW = b"<row><c><v>10</v></c></row>"
WIDE_HEADER = ",".join(f"angle{i}" for i in range(10_000)).encode() + b"\n"
FILES = {
    "gzip of 20 GB": lambda: gzipped(b"dir\n", b"10\n", 20_000),
    "gzip of 60 million rows": lambda: gzipped(b"dir\n", b"10\n", 180),
    "gzip of one endless line": lambda: gzipped(b"", b"10,", 180),
    "gzip of 180 million cells": lambda: gzipped(WIDE_HEADER, b"1" + b"," * 9999 + b"\n", 180),
    "short rows under a wide header": lambda: gzipped(
        WIDE_HEADER + (b"1," * 9999 + b"1\n") * 700, b"10\n", 9
    ),
    "UTF-16 of 45 million rows": lambda: gzipped("dir\n".encode("utf-16"), "1\n".encode("utf-16-le"), 180),
    "JSON of 60 million numbers": lambda: gzipped(b"[", b"10,", 180, b"1]"),
    "JSON of 60 million records": lambda: gzipped(b"[", b"{},", 180, b"{}]"),
    "JSON records with a field each": lambda: (
        b"[%s]" % b",".join(b'{"a%d":1}' % (i % 15_000) for i in range(10**5))
    ),
    "bzip2 of 20 GB": lambda: bz2.compress(b"1\n" * MB) * 10_000,
    "xz of 20 GB": lambda: lzma.compress(b"1\n" * MB) * 10_000,
    "R vector of 6 million": lambda: gzipped(rds(6 * MB), bytes(8), 48),
    "Stata of one long label": stata_of_repeated_labels,
    "zip of 300 MB": lambda: zipped({"a.csv": [b"1\n" * MB] * 150}),
    "zip that understates 1 GB": lambda: understated(zipped({"a.csv": [b"1\n" * MB] * 512})),
    "workbook with a far stray cell": lambda: xlsx(
        ROW * 9, b'<row r="999999"><c r="CA999999"><v>1</v></c></row>'
    ),
    "workbook of repeated cells": lambda: ods(900_000, 100),
    "workbook of repeated text": lambda: ods(
        100_000, 1, f'office:value-type="string"><text:p>{"x" * 30_000}</text:p></table:table-cell>'
    ),
    "Parquet of repeated text": lambda: parquet({"dir": repeated_text(60_000, 100_000)}),
    "Parquet of one long category": lambda: parquet({"dir": repeated_text(60_000, 100_000)}, categories=True),
    "Parquet of 6 million rows": lambda: parquet({"dir": np.zeros(6_000_000)}),
    "Parquet of 5,000 long columns": lambda: parquet(
        dict.fromkeys(map(str, range(5000)), pa.array(np.zeros(60_000)))
    ),
}
