"""Reading and writing word2vec's text and binary formats. fastText's `.vec` and GloVe's files are such text."""

from collections.abc import Iterator
from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Floats
from embsim.errors import InputError
from embsim.io.decoding import open_decompressed, read_chunks
from embsim.io.stores.locations import Location
from embsim.io.vectors.formats import HEADER, LINES_JUDGED, NUMBER, trailing_numbers
from embsim.io.vectors.rows import VectorRows
from embsim.spaces.space import Space

_READ_BYTES = 8 << 20
_LONGEST_HEADER = 100
_LONGEST_WORD = 4096
_MOST_DIMENSIONS = 100_000
_MOST_ROWS_PER_KEY = 10
_ROWS_AT_ONCE = 10_000
# Both formats end a word at the first space and a record at a line break.
_SEPARATORS = str.maketrans(" \t\n\r", "____")


def read_vector_text(location: Location, limit: int | None, encoding: str | None) -> VectorRows:
    """Read up to `limit` rows. The header and a row of column names are optional."""
    rows = VectorRows(location, limit)
    dim = lines_before = 0
    chunk = b"\n"
    with open_decompressed(location) as stream:
        for chunk in read_chunks(stream, encoding, location):
            lines = chunk.splitlines()
            numbered = [(number, line.rstrip()) for number, line in enumerate(lines, lines_before + 1) if line.strip()]
            lines_before += len(lines)
            header = HEADER.match(numbered[0][1]) if numbered and not dim else None
            if header:
                rows.promised, dim = map(int, header.groups())
                del numbered[0]
            if numbered and not len(rows):
                head = [line for _, line in numbered[:LINES_JUDGED]]
                _require_words(head, location)
                dim = dim or mode(map(trailing_numbers, head))
                if _names_columns(head[0], dim):
                    del numbered[0]
            numbered = numbered[: rows.room]
            if numbered:
                rows.add(*_parse(numbered, dim, location))
            if rows.room == 0:
                return rows
    if rows.promised and len(rows) < rows.promised and not chunk.endswith(b"\n"):
        raise InputError(
            f"{location}, line {lines_before}: the file ends in mid-line, after {len(rows):,} of "
            f"{rows.promised:,} words. Copy or download it again."
        )
    return rows


def read_vector_binary(location: Location, limit: int | None) -> VectorRows:
    """Read up to `limit` rows. The header's count is never trusted, so a wrong one cannot cause a huge allocation."""
    rows = VectorRows(location, limit)
    with open_decompressed(location) as stream:
        header = HEADER.fullmatch(stream.readline(_LONGEST_HEADER))
        if not header or not 0 < int(header[2]) <= _MOST_DIMENSIONS:
            raise InputError(f"{location}, line 1: expected the number of words and of dimensions. Check the file.")
        rows.promised, dim = map(int, header.groups())
        data = b""
        while rows.room != 0 and (more := stream.read(_READ_BYTES)):
            data = _take_records(data + more, dim, rows)
    if rows.room != 0 and data.strip():
        raise InputError(
            f"{location}, line {len(rows) + 2}: the file ends inside word {len(rows) + 1:,} of "
            f"{rows.promised:,}. Copy or download it again."
        )
    return rows


def as_word2vec(space: Space, binary: bool) -> Iterator[bytes]:
    """Yield the bytes of the space's file, in pieces."""
    yield f"{len(space)} {space.dim}\n".encode()
    for start in range(0, len(space), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        vectors = np.ascontiguousarray(space.vectors[rows], "<f4")
        numbers = [vector.tobytes() for vector in vectors] if binary else _as_text(vectors)
        words = (word.translate(_SEPARATORS).encode() for word in space.words[rows])
        yield b"".join(b"%s %s\n" % record for record in zip(words, numbers, strict=True))


def _require_words(lines: list[bytes], location: Location) -> None:
    """Whole numbers may be keys, as of a graph's nodes. So may whole floats, if fractions follow them."""
    firsts = [line.split()[0] for line in lines]
    lasts = [line.split()[-1] for line in lines]
    are_varied = _MOST_ROWS_PER_KEY * len(set(firsts)) > len(firsts)
    if are_varied and all(map(_is_whole, firsts)) and not all(map(_is_whole, lasts)):
        return
    if 2 * sum(bool(NUMBER.fullmatch(first)) and not first.isalnum() for first in firsts) > len(firsts):
        raise InputError(
            f"{location} has only numbers in its rows, so nothing says what each vector stands for. "
            "Put a word before each row."
        )


def _is_whole(field: bytes) -> bool:
    return bool(NUMBER.fullmatch(field)) and float(field).is_integer()


def _names_columns(line: bytes, dim: int) -> bool:
    """Tell whether a line is a row of column names, such as "word 0 1 2" or "word d1 d2 d3"."""
    names = line.split()[-dim:]
    numbers = [b"%d" % number for number in range(len(names) + 1)]
    is_counting = names in (numbers[:-1], numbers[1:])
    return dim > 2 and len(names) == dim and (is_counting or not any(map(NUMBER.fullmatch, names)))


def _parse(numbered: list[tuple[int, bytes]], dim: int, location: Location) -> tuple[list[bytes], Floats]:
    """Return the words and vectors. Regular lines are cut at their first tab or space, and others looked at closely."""
    parts = [_split_plainly(line, dim) or _split_closely(number, line, dim, location) for number, line in numbered]
    try:
        values = _floats([numbers for _, numbers in parts])
    except pa.ArrowInvalid:
        parts = [_split_closely(number, line, dim, location) for number, line in numbered]
        values = _floats([numbers for _, numbers in parts])
    return [word for word, _ in parts], values.reshape(len(parts), dim)


def _split_plainly(line: bytes, dim: int) -> list[bytes] | None:
    key, _, numbers = line.partition(b"\t" if b"\t" in line else b" ")
    numbers = numbers.replace(b"\t", b" ")
    return [key, numbers] if numbers and numbers.count(b" ") == dim - 1 else None


def _floats(rows: list[bytes]) -> Floats:
    fields = pc.split_pattern(pa.array(rows, pa.large_binary()), b" ").values
    return np.asarray(fields.view(pa.large_string()).cast(pa.float32()))


def _split_closely(number: int, line: bytes, dim: int, location: Location) -> list[bytes]:
    fields = line.split()
    before_tab, _, after_tab = line.partition(b"\t")
    numbers = after_tab.split()
    if len(numbers) == dim > 0 and all(map(NUMBER.fullmatch, numbers)):
        return [before_tab.strip(), b" ".join(numbers)]  # a tab ends the key, whatever that holds
    if line.startswith((b" ", b"\t")) and len(fields) == dim:
        fields.insert(0, b"")
    key_length = max(len(fields) - dim, 1)
    key, numbers = fields[:key_length], fields[key_length:]
    # "route 66" is a key with a space in it, but "route 0.66" is a row with a number too many.
    spills = len(key) > 1 and NUMBER.fullmatch(key[-1]) and not key[-1].isdigit() and not key[-1].isalpha()
    if not dim or len(numbers) != dim or spills:
        raise InputError(
            f"{location}, line {number}: {trailing_numbers(line)} numbers where {dim or 'some'} are expected. "
            "Mend the line, or copy the file again if it was cut short."
        )
    if not all(map(NUMBER.fullmatch, numbers)):
        raise InputError(
            f"{location}, line {number}: something else stands where a number should. "
            f"Each line needs a word, then {dim} numbers with decimal points."
        )
    return [b" ".join(key), b" ".join(numbers)]


def _take_records(data: bytes, dim: int, rows: VectorRows) -> bytes:
    """Add the whole records, and return the rest."""
    width = 4 * dim
    room = rows.room
    words: list[bytes] = []
    values = []
    start = 0
    while len(words) != room and 0 <= (space := data.find(b" ", start, start + _LONGEST_WORD)) < len(data) - width:
        words.append(data[start:space].lstrip(b"\n"))
        values.append(data[space + 1 : space + 1 + width])
        start = space + 1 + width
    stuck = len(words) != room and len(data) - start > _LONGEST_WORD + width
    # Once records are out of step, "words" are pieces of floats, which soon hold a zero or a line feed.
    broken = next((row for row, word in enumerate(words) if b"\0" in word or b"\n" in word), None)
    if stuck or broken is not None:
        raise InputError(
            f"{rows.location}, line {len(rows) + (len(words) if broken is None else broken) + 2}: the records do "
            f"not fit the header's {dim} dimensions, or a word holds a space. Export the file again."
        )
    rows.add(words, np.frombuffer(b"".join(values), "<f4").reshape(len(words), dim))
    return data[start:]


def _as_text(vectors: Floats) -> list[bytes]:
    """Arrow prints the shortest digits that read back as the same float."""
    numbers = pa.array(vectors.ravel()).cast(pa.string())
    rows = pa.ListArray.from_arrays(np.arange(len(vectors) + 1) * vectors.shape[1], numbers)
    return pc.binary_join(rows, " ").cast(pa.binary()).to_pylist()
