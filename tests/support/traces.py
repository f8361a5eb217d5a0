"""Looking for an id everywhere in a database, compressed state included."""

import cramjam

from driftward.store.database import open_database
from driftward.store.schema import metadata

_ZSTANDARD = b"\x28\xb5\x2f\xfd"


def tables_naming(db, text):
    with open_database(db) as database, database.read() as connection:
        return {
            name
            for name, table in metadata.tables.items()
            for row in connection.execute(table.select())
            if any(text.encode() in _plain(cell) for cell in row)
        }


def _plain(cell):
    if not isinstance(cell, bytes):
        return str(cell).encode()
    return bytes(cramjam.zstd.decompress(cell)) if cell.startswith(_ZSTANDARD) else cell
