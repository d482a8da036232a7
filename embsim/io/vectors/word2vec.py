"""word2vec's text and binary formats, which fastText's `.vec` and GloVe's files share: reading and writing."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Floats
from embsim.errors import InputError
from embsim.io.decoding import open_decompressed, read_chunks
from embsim.io.stores.locations import Location
from embsim.io.vectors.formats import HEADER, NUMBER, trailing_numbers, usual_width
from embsim.io.vectors.rows import VectorRows
from embsim.spaces.space import Space


def read_vector_text(location: Location, limit: int | None, encoding: str | None) -> VectorRows:
    rows = VectorRows(location, limit)
    dim, lines_before, last_line = 0, 0, b"\n"
    with open_decompressed(location) as stream:
        for chunk in read_chunks(stream, encoding, location):
            lines = chunk.splitlines()
            numbered = [(number, line.rstrip()) for number, line in enumerate(lines, lines_before + 1) if line.strip()]
            lines_before, last_line = lines_before + len(lines), chunk
            if not dim and numbered and (header := HEADER.match(numbered[0][1])):
                rows.promised, dim = int(header[1]), int(header[2])
                del numbered[0]
            if numbered and not len(rows):
                _require_words([line for _, line in numbered[:50]], location)
                dim = dim or usual_width([line for _, line in numbered])
                numbered = numbered[_names_columns(numbered[0][1], dim) :]
            if numbered := numbered[: rows.room]:
                rows.add(*_parse(numbered, dim, location))
            if rows.room == 0:
                return rows
    if rows.promised and len(rows) < rows.promised and not last_line.endswith(b"\n"):
        raise InputError(
            f"{location}, line {lines_before}: the file ends in mid-line, after {len(rows):,} of "
            f"{rows.promised:,} words. Copy or download it again."
        )
    return rows


def _require_words(lines: list[bytes], location: Location) -> None:
    """Whole numbers may be keys, as of a graph's nodes. So may whole floats, if fractions follow them."""
    firsts = [line.split()[0] for line in lines]
    lasts = [line.split()[-1] for line in lines]
    if all(map(_is_whole, firsts)) and not all(map(_is_whole, lasts)) and len(set(firsts)) > len(firsts) / 10:
        return
    if 2 * sum(bool(NUMBER.fullmatch(first)) and not first.isalnum() for first in firsts) > len(firsts):
        raise InputError(
            f"{location} has only numbers in its rows, so nothing says what each vector stands for. "
            "Put a word before each row."
        )


def _is_whole(field: bytes) -> bool:
    return bool(NUMBER.fullmatch(field)) and float(field).is_integer()


def _names_columns(line: bytes, dim: int) -> bool:
    """As in "word 0 1 2" or "word d1 d2 d3"."""
    names = line.split()[-dim:]
    counting = any(names == [b"%d" % number for number in range(first, first + len(names))] for first in (0, 1))
    return dim > 2 and len(names) == dim and (counting or not any(map(NUMBER.fullmatch, names)))


def _parse(numbered: list[tuple[int, bytes]], dim: int, location: Location) -> tuple[list[bytes], Floats]:
    """Regular lines are cut at their first tab or space and parsed together; any other is looked at closely."""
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
    if len(numbers := after_tab.split()) == dim > 0 and all(map(NUMBER.fullmatch, numbers)):
        return [before_tab.strip(), b" ".join(numbers)]  # a tab ends the key, whatever that holds
    if line.startswith((b" ", b"\t")) and len(fields) == dim:
        fields.insert(0, b"")
    key, numbers = fields[: max(len(fields) - dim, 1)], fields[max(len(fields) - dim, 1) :]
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


_READ_BYTES = 8 << 20
_LONGEST_WORD = 4096
_MOST_DIMENSIONS = 100_000


def read_vector_binary(location: Location, limit: int | None) -> VectorRows:
    """The header's count is never trusted, so a wrong one cannot cause a huge allocation."""
    rows = VectorRows(location, limit)
    with open_decompressed(location) as stream:
        header = HEADER.fullmatch(stream.readline(100))
        if not header or not 0 < int(header[2]) <= _MOST_DIMENSIONS:
            raise InputError(f"{location}, line 1: expected the number of words and of dimensions. Check the file.")
        rows.promised, width = int(header[1]), 4 * int(header[2])
        data = b""
        while rows.room != 0 and (more := stream.read(_READ_BYTES)):
            data = _take_records(data + more, width, rows)
    if rows.room != 0 and data.strip():
        raise InputError(
            f"{location}, line {len(rows) + 2}: the file ends inside word {len(rows) + 1:,} of "
            f"{rows.promised:,}. Copy or download it again."
        )
    return rows


def _take_records(data: bytes, width: int, rows: VectorRows) -> bytes:
    """Add the whole records, and return the rest."""
    words: list[bytes] = []
    values = []
    start, room = 0, rows.room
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
            f"not fit the header's {width // 4} dimensions, or a word holds a space. Export the file again."
        )
    rows.add(words, np.frombuffer(b"".join(values), "<f4").reshape(len(words), width // 4))
    return data[start:]


_ROWS_AT_ONCE = 10_000
# Both formats end a word at the first space and a record at a line break.
_SEPARATORS = str.maketrans(" \t\n\r", "____")


def as_word2vec(space: Space, binary: bool) -> Iterator[bytes]:
    yield f"{len(space)} {space.dim}\n".encode()
    for start in range(0, len(space), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        vectors = np.ascontiguousarray(space.vectors[rows], "<f4")
        numbers = [vector.tobytes() for vector in vectors] if binary else _as_text(vectors)
        words = (word.translate(_SEPARATORS).encode() for word in space.words[rows])
        yield b"".join(b"%s %s\n" % record for record in zip(words, numbers, strict=True))


def _as_text(vectors: Floats) -> list[bytes]:
    """Arrow prints the shortest digits that read back as the same float."""
    numbers = pa.array(vectors.ravel()).cast(pa.string())
    rows = pa.ListArray.from_arrays(np.arange(len(vectors) + 1) * vectors.shape[1], numbers)
    return pc.binary_join(rows, " ").cast(pa.binary()).to_pylist()
