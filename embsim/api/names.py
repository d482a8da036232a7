"""What inputs are called in results."""

import glob
import re
from collections import Counter
from collections.abc import Sequence

from embsim.io.stores.locations import Location

_FORMAT_SUFFIX = re.compile(
    r"(?<=.)\.(txt|text|jsonl?|ndjson|csv|tsv|parquet|arrow|orc|avro|xlsx|vec|bin|emb|kv|model|w2v|np[yz]|space|gz|gzip|bz2|xz|zstd?)(\..*)?$",
    re.IGNORECASE,
)


def name_parts(location: Location) -> list[str]:
    """The folders above an input, then its own name. A bare pattern such as `*.txt` goes by its folder."""
    *folders, last = re.split(r"[/\\]+", str(location).rstrip("/"))
    parts = [*folders, _FORMAT_SUFFIX.sub("", last)]
    while len(parts) > 1 and glob.has_magic(parts[-1]) and not any(map(str.isalnum, parts[-1])):
        parts.pop()
    return [part for part in parts if part] or ["corpus"]


def unique_names(candidates: Sequence[Sequence[str]]) -> list[str]:
    """Clashing names gain the folders that tell them apart, or else a number."""
    names = []
    for parts in candidates:
        rivals = [other for other in candidates if other[-1] == parts[-1] and other != parts]
        depth = 1
        while depth < len(parts) and any(other[-depth:] == parts[-depth:] for other in rivals):
            depth += 1
        names.append("/".join(parts[-depth:]))
    uses = Counter(names)
    taken = set(names)
    for position, name in enumerate(names):
        if uses[name] > 1:
            number = next(n for n in range(1, len(taken) + 2) if f"{name}-{n}" not in taken)
            names[position] = f"{name}-{number}"
            taken.add(names[position])
    return names
