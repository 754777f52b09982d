"""Draws a table of every type and writes it in every format: random_table.py SEED FOLDER

Nothing here comes from hatbus or from the libraries that it reads with. Each format is written twice: as
FOLDER/same/NAME, and with one cell changed as FOLDER/changed/NAME. Standard output has a description in JSON.
"""

import datetime
import decimal
import gzip
import json
import math
import pathlib
import random
import sqlite3
import struct
import sys
import urllib.parse
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

Rows = list[dict[str, Any]]

SEED = int(sys.argv[1])
RANDOM = random.Random(SEED)
# Text files spell NULL under every second seed. Under the others they cannot tell it from the empty text.
NULL = "\\N" if SEED % 2 else ""
DAY = 86_400_000_000
decimal.getcontext().prec = 100


# Values


def draw_integer(low: int, high: int) -> int:
    return RANDOM.choice([low, high, 0, RANDOM.randint(max(low, -9), 9), RANDOM.randint(low, high)])


def step(value: int) -> int:
    """Returns a neighbour that is within any range around zero."""
    return value - 1 if value > 0 else value + 1


def as_float32(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])


def draw_float(code: str) -> float:
    bits = struct.unpack(code, RANDOM.randbytes(struct.calcsize(code)))[0]
    special = RANDOM.choice([math.nan, math.inf, -math.inf, -0.0, 0.1, 1e23, 93612864.0, 2.0**-12])
    # Just past the whole numbers that a float holds exactly, printers disagree most on the shortest decimal.
    exact = 2**24 if code == "f" else 2**53
    large = float(RANDOM.randint(exact, exact * 1000))
    power = 2.0 ** RANDOM.randint(-120, 120)
    fraction = RANDOM.randrange(exact) / 2 ** RANDOM.randint(1, 12)
    value = RANDOM.choice([bits, special, large, large, power, fraction, round(RANDOM.uniform(-999, 999), 2)])
    return as_float32(value) if code == "f" else float(value)


def next_float(code: str, value: float) -> float:
    if value == 0 or not math.isfinite(value):
        return 1.0
    whole = "I" if code == "f" else "Q"
    bits = struct.unpack(whole, struct.pack(code, value))[0]
    return float(struct.unpack(code, struct.pack(whole, bits - 1))[0])


def shortest_float32(value: float) -> str:
    return str(pa.array([value], pa.float32()).cast(pa.string())[0].as_py())


TEXT_PARTS = [
    *["a", "B", "İ", "ı", "é", "e\u0301", "漢", "😀", "\ufffd", "\ufeff", "\u200b", "\u00a0", " ", "  ", "\t"],
    *["\n", "\r\n", "\r", ",", ";", "|", '"', "'", "\\", "\\N", "\\.", "NULL", "007", "1.10", "1e3", "=1", "%41"],
]


def draw_text() -> str:
    return "".join(RANDOM.choices(TEXT_PARTS, k=RANDOM.choice([0, 1, 1, 2, 3, 8])))


def near_text(text: str) -> str:
    near = [
        text + " ",
        " " + text,
        text + "\u200b",
        text.swapcase(),
        text.replace("\r", "\n"),
        text.replace("\n", "\r\n"),
    ]
    return RANDOM.choice([other for other in near if other != text])


def draw_day() -> int:
    """Returns days from 1970: near, or from 4000 BC to 9999, or up to the year 280,000."""
    return RANDOM.randint(*RANDOM.choice([(-30_000, 40_000), (-30_000, 40_000), (-2_100_000, 2_932_896), (0, 10**8)]))


def draw_instant() -> int:
    return draw_day() * DAY + RANDOM.choice([0, RANDOM.randrange(86_400) * 10**6, RANDOM.randrange(DAY)])


def draw_json(depth: int = 0) -> Any:
    if depth < 2 and RANDOM.random() < 0.5:
        return {draw_text(): draw_json(depth + 1) for _ in range(RANDOM.randrange(3))}
    if depth < 2 and RANDOM.random() < 0.5:
        return [draw_json(depth + 1) for _ in range(RANDOM.randrange(3))]
    return RANDOM.choice(
        [draw_text(), draw_integer(-(2**70), 2**70), RANDOM.uniform(0, 1) * 10.0 ** RANDOM.randint(-30, 30)]
    )


# Values as text


def date_text(day: int, eras: bool) -> tuple[str, str]:
    """Returns a date and what follows the time: with BC as PostgreSQL writes it, or else as ISO 8601 counts."""
    cycles, in_cycle = divmod(day, 146_097)
    date = datetime.date(1970, 1, 1) + datetime.timedelta(in_cycle)
    year = date.year + 400 * cycles
    if year < 1 and eras:
        return f"{1 - year:04}-{date:%m-%d}", " BC"
    sign = "-" if year < 0 else "+" if year > 9999 and not eras else ""
    return f"{sign}{abs(year):04}-{date:%m-%d}", ""


def time_text(micros: int) -> str:
    return (datetime.datetime.min + datetime.timedelta(microseconds=micros)).time().isoformat()


def instant_text(micros: int, eras: bool, zoned: bool) -> str:
    minutes, zone = RANDOM.choice([(0, "Z"), (180, "+03"), (-210, "-03:30"), (345, "+0545")]) if zoned else (0, "")
    day, in_day = divmod(micros + minutes * 60_000_000, DAY)
    date, era = date_text(day, eras)
    return date + (" " if eras else RANDOM.choice(" T")) + time_text(in_day) + zone + era


# Columns


@dataclass
class Column:
    name: str
    # These name its type for --type, for Arrow, for PostgreSQL and for SQLite.
    flag: str
    arrow: pa.DataType
    postgres: str
    sqlite: str
    draw: Callable[[], Any]
    # near returns the smallest change of a value.
    near: Callable[[Any], Any]
    # text takes a value, and whether years before 1 are to be written with BC.
    text: Callable[[Any, bool], str] = lambda value, _: str(value)
    # for_arrow and for_sqlite give a value as those libraries take it. By default SQLite gets the text.
    for_arrow: Callable[[Any], Any] = lambda value: value
    for_sqlite: Callable[[Any], Any] | None = None


def integer_column(arrow: pa.DataType, postgres: str) -> Column:
    bits = arrow.bit_width
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if pa.types.is_signed_integer(arrow) else (0, 2**bits - 1)
    column = Column(str(arrow), "number", arrow, postgres, "DECIMAL TEXT", lambda: draw_integer(low, high), step)
    if high < 2**63:
        column.sqlite = "INTEGER"
        column.for_sqlite = int
    return column


def decimal_column(precision: int, scale: int) -> Column:
    most = 10**precision - 1
    arrow = (pa.decimal128 if precision <= 38 else pa.decimal256)(precision, scale)

    def exact(units: int) -> decimal.Decimal:
        return decimal.Decimal(units).scaleb(-scale)

    return Column(
        f"decimal{precision}", "number", arrow, f"numeric({precision}, {scale})", "DECIMAL TEXT",
        lambda: draw_integer(-most, most), step, text=lambda units, _: str(exact(units)), for_arrow=exact,
    )  # fmt: skip


def float_column(code: str, arrow: pa.DataType, postgres: str, shortest: Callable[[float], str]) -> Column:
    return Column(
        postgres, "number", arrow, postgres, "REAL", lambda: draw_float(code), lambda value: next_float(code, value),
        text=lambda value, _: shortest(value),
        # SQLite would make NULL of a NaN.
        for_sqlite=lambda value: "NaN" if math.isnan(value) else float(shortest(value)),
    )  # fmt: skip


def instant_column(unit: str, zoned: bool) -> Column:
    grain = 1000 if unit == "ms" else 1

    def draw() -> int:
        # Nanoseconds reach only from 1677 to 2262.
        micros = RANDOM.randint(-9 * 10**15, 9 * 10**15) if unit == "ns" else draw_instant()
        return micros // grain * grain

    name = "timestamptz" if zoned else "timestamp"
    return Column(
        f"{name}_{unit}", "instant", pa.timestamp(unit, "UTC" if zoned else None), name, "TIMESTAMP",
        draw, lambda micros: micros + grain,
        text=lambda micros, eras: instant_text(micros, eras, zoned),
        for_arrow=lambda micros: micros * 1000 if unit == "ns" else micros // grain,
    )  # fmt: skip


def time_column(arrow: pa.DataType, grain: int, for_arrow: Callable[[int], int]) -> Column:
    return Column(
        f"time_{arrow.unit}", "time", arrow, "time", "TIME",
        lambda: RANDOM.randrange(DAY // grain) * grain, lambda micros: (micros + grain) % DAY,
        text=lambda micros, _: time_text(micros), for_arrow=for_arrow,
    )  # fmt: skip


def binary_column(name: str, arrow: pa.DataType, sizes: list[int]) -> Column:
    return Column(
        name, "binary", arrow, "bytea", "BLOB", lambda: RANDOM.randbytes(RANDOM.choice(sizes)),
        lambda data: data[:-1] + bytes([data[-1] ^ 1]) if data else b"\0",
        text=lambda data, _: "\\x" + data.hex(), for_sqlite=bytes,
    )  # fmt: skip


COLUMNS = [
    integer_column(pa.int8(), "smallint"), integer_column(pa.int16(), "smallint"),
    integer_column(pa.int32(), "integer"), integer_column(pa.int64(), "bigint"),
    integer_column(pa.uint8(), "smallint"), integer_column(pa.uint16(), "integer"),
    integer_column(pa.uint32(), "bigint"), integer_column(pa.uint64(), "numeric"),
    decimal_column(9, 2), decimal_column(18, 9), decimal_column(38, 10), decimal_column(60, 0),
    float_column("f", pa.float32(), "float4", shortest_float32), float_column("d", pa.float64(), "float8", repr),
    Column(
        "float2", "number", pa.float16(), "numeric", "REAL", lambda: RANDOM.randint(-400, 400) / 4,
        lambda value: value + 0.25, for_sqlite=float,
    ),
    Column(
        "truth", "boolean", pa.bool_(), "boolean", "BOOLEAN", lambda: RANDOM.random() < 0.5, lambda value: not value,
        for_sqlite=int,
    ),
    Column("note", "text", pa.string(), "text", "TEXT", draw_text, near_text),
    # The Hive folders are named after this column.
    Column(
        "region", "text", pa.string(), "varchar(20)", "VARCHAR(20)",
        lambda: RANDOM.choice(["north", "a/b=c", "İzmir 35", "50%", "x+y"]), lambda value: value + "!",
    ),
    Column(
        "day", "date", pa.date32(), "date", "DATE", draw_day, step,
        text=lambda day, eras: "".join(date_text(day, eras)),
    ),
    time_column(pa.time32("ms"), 1000, lambda micros: micros // 1000),
    time_column(pa.time64("us"), 1, lambda micros: micros),
    time_column(pa.time64("ns"), 1, lambda micros: micros * 1000),
    *[instant_column(unit, zoned) for unit in ("ms", "us", "ns") for zoned in (False, True)],
    binary_column("bytes", pa.binary(), [0, 1, 5]), binary_column("three_bytes", pa.binary(3), [3]),
    Column(
        "token", "uuid", pa.uuid(), "uuid", "UUID TEXT", lambda: RANDOM.getrandbits(128), lambda number: number ^ 1,
        text=lambda number, _: RANDOM.choice([str.lower, str.upper])(str(uuid.UUID(int=number))),
        for_arrow=lambda number: number.to_bytes(16, "big"),
    ),
    Column(
        "document", "json", pa.json_(), RANDOM.choice(["json", "jsonb"]), "JSON TEXT", draw_json, lambda value: [value],
        text=lambda value, eras: json.dumps(value, ensure_ascii=eras, indent=RANDOM.choice([None, 1])),
        for_arrow=json.dumps,
    ),
]  # fmt: skip
ID = Column("id", "number", pa.int64(), "bigint PRIMARY KEY", "INTEGER PRIMARY KEY", int, step, for_sqlite=int)


# Formats


def delimited(rows: Rows, columns: list[Column], separator: str, line_end: str) -> str:
    eras = RANDOM.random() < 0.5

    def cell(column: Column, value: Any) -> str:
        if value is None:
            return NULL
        text = column.text(value, eras)
        if text == NULL or set(text) & set(separator + '"\r\n') or RANDOM.random() < 0.1:
            return '"' + text.replace('"', '""') + '"'
        return text

    lines = [[column.name for column in columns]] + [[cell(c, row[c.name]) for c in columns] for row in rows]
    return "".join(separator.join(line) + line_end for line in lines)


def write_text(path: pathlib.Path, rows: Rows, columns: list[Column]) -> None:
    separator = "\t" if ".tsv" in path.name else RANDOM.choice(",,;|")
    text = delimited(rows, columns, separator, RANDOM.choice(["\n", "\r\n", "\r"]))
    if "utf16" in path.name:
        data = ("\ufeff" + text).encode(RANDOM.choice(["utf-16-le", "utf-16-be"]))
    else:
        data = text.encode(RANDOM.choice(["utf-8", "utf-8-sig"]))
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)


def write_text_folder(path: pathlib.Path, rows: Rows, columns: list[Column]) -> None:
    for region in dict.fromkeys(row["region"] for row in rows):
        label = "__HIVE_DEFAULT_PARTITION__" if region is None else urllib.parse.quote(region, safe="")
        folder = path / f"region={label}"
        folder.mkdir(parents=True)
        own = [row for row in rows if row["region"] == region]
        write_text(folder / "part.csv", own, [column for column in columns if column.name != "region"])


def arrow_table(rows: Rows, columns: list[Column]) -> pa.Table:
    arrays = {}
    for column in columns:
        values = [None if row[column.name] is None else column.for_arrow(row[column.name]) for row in rows]
        # Arrow makes a half-precision float from a full one.
        made = pa.float32() if column.arrow == pa.float16() else column.arrow
        arrays[column.name] = pa.array(values, made).cast(column.arrow)
    return pa.table(arrays)


def encodings(column: Column, decimals_as_integers: bool) -> list[str]:
    kind = column.arrow
    if pa.types.is_boolean(kind):
        return ["PLAIN", "RLE"]
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind) and decimals_as_integers:
        return ["PLAIN", "BYTE_STREAM_SPLIT"]
    if pa.types.is_integer(kind) or pa.types.is_temporal(kind):
        return ["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]
    if kind in (pa.string(), pa.binary(), pa.json_()):
        return ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"]
    return ["PLAIN", "DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"]


def write_parquet(path: pathlib.Path, rows: Rows, columns: list[Column]) -> None:
    decimals_as_integers = RANDOM.random() < 0.5
    options: dict[str, Any] = {}
    if "encoded" in path.name:
        options["use_dictionary"] = False
        options["column_encoding"] = {c.name: RANDOM.choice(encodings(c, decimals_as_integers)) for c in columns}
    pq.write_table(
        arrow_table(rows, columns),
        path,
        data_page_version="1.0" if "v1" in path.name else "2.0" if "v2" in path.name else RANDOM.choice(["1.0", "2.0"]),
        use_deprecated_int96_timestamps="int96" in path.name,
        store_decimal_as_integer=decimals_as_integers,
        compression=RANDOM.choice(["none", "snappy", "gzip", "brotli", "zstd", "lz4"]),
        row_group_size=RANDOM.choice([7, 1000]),
        data_page_size=RANDOM.choice([1, 1 << 20]),
        write_batch_size=RANDOM.choice([1, 3, 1024]),
        write_page_checksum=RANDOM.random() < 0.5,
        **options,
    )


def write_parquet_folder(path: pathlib.Path, rows: Rows, columns: list[Column]) -> None:
    pq.write_to_dataset(arrow_table(rows, columns), path, partition_cols=["region"])


def write_sqlite(path: pathlib.Path, rows: Rows, columns: list[Column]) -> None:
    def cell(column: Column, value: Any) -> Any:
        if value is None:
            return None
        return column.for_sqlite(value) if column.for_sqlite else column.text(value, True)

    database = sqlite3.connect(path)
    database.execute("PRAGMA synchronous = OFF")
    database.execute(f"CREATE TABLE t ({', '.join(f'{c.name} {c.sqlite}' for c in columns)})")
    insert = f"INSERT INTO t VALUES ({', '.join('?' * len(columns))})"
    database.executemany(insert, [[cell(c, row[c.name]) for c in columns] for row in rows])
    database.commit()
    database.close()


def write_postgres(path: pathlib.Path, rows: Rows, columns: list[Column]) -> None:
    """Writes the statements that make the table, which is named after its folder."""

    def cell(column: Column, value: Any) -> str:
        return "NULL" if value is None else "'" + column.text(value, True).replace("'", "''") + "'"

    name = path.parent.name
    values = ", ".join("(" + ", ".join(cell(c, row[c.name]) for c in columns) + ")" for row in rows)
    declared = ", ".join(f"{c.name} {c.postgres}" for c in columns)
    path.write_bytes(f"CREATE TABLE {name} ({declared}); INSERT INTO {name} VALUES {values}".encode())


FORMATS = {
    "plain.csv": write_text,
    "plain.tsv": write_text,
    "packed.csv.gz": write_text,
    "utf16.csv": write_text,
    "hive-csv": write_text_folder,
    "v1.parquet": write_parquet,
    "v2.parquet": write_parquet,
    "encoded.parquet": write_parquet,
    "int96.parquet": write_parquet,
    "hive-parquet": write_parquet_folder,
    "sqlite.db": write_sqlite,
    "postgres.sql": write_postgres,
}


def shuffled(items: list[Any]) -> list[Any]:
    return RANDOM.sample(items, len(items))


def changed_value(column: Column, value: Any) -> Any:
    """Returns another value: mostly the nearest, and sometimes NULL."""
    if value is None:
        other = column.draw()
        return "x" if other == "" and not NULL else other
    if RANDOM.random() < 0.2 and (value != "" or NULL):
        return None
    return column.near(value)


def main() -> None:
    rows: Rows = [{"id": number} for number in range(RANDOM.choice([3, 40, 40, 300]))]
    for column in COLUMNS:
        nulls = RANDOM.choice([0, 0.1, 0.1, 0.5, 0.95])
        for row in rows:
            row[column.name] = None if RANDOM.random() < nulls else column.draw()

    formats = []
    for (name, write), column in zip(FORMATS.items(), shuffled(COLUMNS), strict=False):
        changed = [dict(row) for row in rows]
        row = RANDOM.choice(changed)
        row[column.name] = changed_value(column, row[column.name])
        formats.append({"name": name, "id": str(row["id"]), "column": column.name})

        for version, content in (("same", rows), ("changed", changed)):
            folder = pathlib.Path(sys.argv[2], version)
            folder.mkdir(exist_ok=True)
            write(folder / name, shuffled(content), shuffled([ID, *COLUMNS]))

    types = {column.name: column.flag for column in COLUMNS}
    json.dump({"rows": len(rows), "null": NULL, "types": types, "formats": formats}, sys.stdout)


main()
