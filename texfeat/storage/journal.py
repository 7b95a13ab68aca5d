"""The finished part of a long extraction, kept on disk beside its output until that is whole."""

import contextlib
import dataclasses
import errno
import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..array_type import Array
from ..blocks import Block, Tally
from ..rows import Row

SECONDS_PER_COMMIT = 0.5
ROWS_PER_PIECE = 10_000  # SQLite limits the size of a value.
SCHEMA = """
    CREATE TABLE IF NOT EXISTS job (identity TEXT);
    CREATE TABLE IF NOT EXISTS sources (key BLOB PRIMARY KEY, failed INT, tally TEXT, fields TEXT,
                                        first_piece INT, pieces INT) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS pieces (number INTEGER PRIMARY KEY, rows TEXT, features BLOB);
"""


def journal_path(output: Path) -> Path:
    return output.with_name(f".{output.name}.resume")


class Journal:
    """Each source's rows, under a key that changes when the source does."""

    def __init__(self, database: sqlite3.Connection, columns: int) -> None:
        self._database, self._columns = database, columns
        self._committed = time.monotonic()
        self._next_piece = database.execute("SELECT max(number) FROM pieces").fetchone()[0] or 0

    def finished_keys(self) -> set[bytes]:
        """A source that failed is tried again, as its fault may have been mended."""
        return {
            key for (key,) in self._database.execute("SELECT key FROM sources WHERE NOT failed")
        }

    def add(self, block: Block, keys: Iterator[bytes]) -> None:
        values, start = block.values(self._columns), 0
        sources, pieces = [], []
        for tally in block.tallies:
            end, first_piece = start + tally.rows, self._next_piece + 1
            for first in range(start, end, ROWS_PER_PIECE):
                part = slice(first, min(end, first + ROWS_PER_PIECE))
                self._next_piece += 1
                pieces.append(
                    (self._next_piece, json.dumps(block.rows[part]), values[part].tobytes())
                )
            fields = list(dict.fromkeys(key for row in block.rows[start:end] for key in row))
            counts = json.dumps([getattr(tally, field.name) for field in TALLY_FIELDS])
            count = self._next_piece + 1 - first_piece
            sources.append(
                (next(keys), bool(tally.failures), counts, json.dumps(fields), first_piece, count)
            )
            start = end
        self._database.executemany("INSERT INTO pieces VALUES (?, ?, ?)", pieces)
        self._database.executemany("REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?)", sources)
        if time.monotonic() - self._committed > SECONDS_PER_COMMIT:
            self.commit()

    def commit(self) -> None:
        self._database.commit()
        self._committed = time.monotonic()

    def summary(self, keys: Sequence[bytes]) -> tuple[Tally, list[str], list[int]]:
        """The total of these sources, the fields that their rows have, and their pieces."""
        total = Tally()
        field_lists: dict[str, None] = {}
        pieces: list[int] = []
        query = "SELECT tally, fields, first_piece, pieces FROM sources WHERE key = ?"
        for key in keys:
            counts, fields, first, count = self._database.execute(query, [key]).fetchone()
            total.add(Tally(*json.loads(counts)))
            field_lists[fields] = None
            pieces += range(first, first + count)
        return total, [name for each in field_lists for name in json.loads(each)], pieces

    def parts(self, pieces: Sequence[int]) -> Iterator[tuple[Array, list[Row]]]:
        """The pieces' values and rows, joined into parts of a handy size."""
        features, rows = bytearray(), []
        query = "SELECT rows, features FROM pieces WHERE number = ?"
        for count, number in enumerate(pieces, 1):
            text, numbers = self._database.execute(query, [number]).fetchone()
            features += numbers
            rows += json.loads(text)
            if len(rows) >= ROWS_PER_PIECE or count == len(pieces):
                yield np.frombuffer(features).reshape(-1, self._columns), rows
                features, rows = bytearray(), []


TALLY_FIELDS = dataclasses.fields(Tally)


@contextlib.contextmanager
def open_journal(output: Path, identity: str, columns: int) -> Iterator[Journal]:
    """The journal of an earlier run of the same job, or a new one. It goes when the job is done."""
    path = journal_path(output)
    try:
        with contextlib.closing(_connect(path, identity)) as database:
            journal = Journal(database, columns)
            try:
                yield journal
            except KeyboardInterrupt:
                journal.commit()
                raise
        path.unlink()
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise OSError(errno.EBUSY, f"another texfeat is writing {output}") from None
        raise OSError(
            errno.ENOSPC,
            f"cannot write beside {output} ({error}): free some space, and give the same command"
            " to continue",
        ) from None
    except sqlite3.DatabaseError:
        path.unlink()
        raise OSError(errno.EIO, f"{path} was damaged, and is removed: start again") from None


def _connect(path: Path, identity: str) -> sqlite3.Connection:
    for _ in range(2):
        database = sqlite3.connect(path, timeout=0)
        try:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;" + SCHEMA)
            if database.execute("SELECT identity FROM job").fetchall() in ([], [(identity,)]):
                database.execute("DELETE FROM job")
                database.execute("INSERT INTO job VALUES (?)", [identity])
                return database
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError):
                database.close()
                raise
        database.close()
        path.unlink()  # It is another job's, or is damaged.
    raise sqlite3.DatabaseError
