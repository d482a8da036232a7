"""The keys of a study file. It is checked piece by piece, so that every mistake is reported at once."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import product
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from embsim.errors import InputError, suggestion
from embsim.io.stores.locations import Location
from embsim.measures.catalogue import MEASURES
from embsim.option import declared, defaults_of, sort_out
from embsim.settings import Options, Settings, from_options
from embsim.study.model import (
    ComparisonOptions,
    CorpusEntry,
    CorpusOptions,
    Days,
    DeclaredCorpus,
    Induced,
    Keys,
    PairEntry,
    Path,
    Routes,
    SharedOptions,
    Study,
)
from embsim.study.yaml_file import Place, YamlFile
from embsim.tasks.timeline import WatchOptions

Model = TypeVar("Model", bound=BaseModel)


class _Outline(Keys):
    store: Path
    name: Annotated[str, Field(pattern=r"^\w[\w.-]*$")] | None = None
    settings: dict[str, Any] | None = None
    corpora: Annotated[dict[str, Any], Field(min_length=1)]
    dictionaries: dict[str, Any] | None = None
    comparisons: list[Any] | None = None
    watch: list[Any] | None = None
    webhook: Any = None  # checked apart, since a message must not quote it


class _Comparison(Keys):
    a: str
    b: str | None = None
    days_ago: Days | None = None


class _Watch(Keys):
    corpus: str


def read_study(location: Location) -> Study:
    file = YamlFile.read(location)
    outline = _validated(_Outline, file.content, (), file)
    shared = _valid_options(_section(file, "settings", dict), SharedOptions, ("settings",), file)
    encoder = shared.pop("encoder", None)
    corpora = {name: _corpus(key, raw, shared, file) for key, name, raw in _with_domains_found(file)}
    raw_dictionaries = _section(file, "dictionaries", dict)
    dictionaries = {str(key): _dictionary(key, raw, corpora, file) for key, raw in raw_dictionaries.items()}
    pairs = _all_pairs(file, corpora, Routes(dictionaries), encoder)
    watches = _watches(file, corpora, encoder)
    if isinstance(file.content, dict) and not any(_among(file.content, ["comparisons", "watch"]).values()):
        file.complain(["comparisons"], "is missing. Add it, or add watch.")
    webhook = _among(file.content, ["webhook"]).get("webhook") or None
    if webhook and not (isinstance(webhook, str) and re.fullmatch(r"https?://\S+", webhook)):
        file.complain(["webhook"], "must be a URL that starts with https:// or http://.")
    file.raise_mistakes()
    assert outline
    name = outline.name or location.name.rsplit(".", 1)[0].lstrip("._") or "study"
    valid = {name: corpus for name, corpus in corpora.items() if corpus}
    store = Location.of(outline.store, location.parent)
    return Study(name, location, store, valid, pairs, dictionaries, shared.get("encoding"), webhook, watches)


def _with_domains_found(file: YamlFile) -> Iterator[tuple[str, str, Any]]:
    """Yield each corpus's key in the file, name and entry. A key with {domain} stands for every file that fits."""
    for key, raw in _section(file, "corpora", dict).items():
        entry = {"path": raw} if isinstance(raw, str) else raw
        path = entry.get("path") if isinstance(entry, dict) else None
        if "{domain}" not in key or not isinstance(path, str):
            yield key, key, entry
            continue
        before, marker, after = path.partition("{domain}")
        if not marker or "{date" in path:
            file.complain(("corpora", key, "path"), "needs {domain} too, and cannot have {date} beside it.")
            continue
        folder, _, prefix = before.rpartition("/")
        pattern = re.compile(f"{re.escape(prefix)}(.+){re.escape(after.split('/')[0])}")
        names = Location.of(folder or ".", file.location.parent).children()
        domains = [match[1] for match in map(pattern.fullmatch, names) if match]
        if not domains:
            file.complain(("corpora", key, "path"), f"no file fits {path}. Check the path.")
        for domain in domains:
            yield key, key.replace("{domain}", domain), {"domain": domain, **entry, "path": before + domain + after}


def _corpus(name: str, raw: Any, shared: dict[str, Any], file: YamlFile) -> DeclaredCorpus | None:
    place = "corpora", name
    entry = _validated(CorpusEntry, raw, place, file, also=declared(CorpusOptions))
    options = shared | _valid_options(_among(raw, declared(CorpusOptions)), CorpusOptions, place, file)
    try:
        from_options(Settings, options)
    except InputError as error:
        file.complain(place, str(error).replace("`", ""))
        return None
    corpus = DeclaredCorpus(entry, options) if entry else None
    if corpus and corpus.entry.last_days > 1 and not corpus.is_dated:
        file.complain((*place, "last_days"), "needs {date} in the path, or time_column.")
    return corpus


def _dictionary(key: str, raw: Any, corpora: Mapping[str, Any], file: YamlFile) -> Any:
    place = "dictionaries", key
    if not isinstance(raw, dict):
        if not (isinstance(raw, str) and raw and "\0" not in raw):
            file.complain(place, "must be a path, or {induce: [CORPUS, CORPUS]}.")
        return raw
    induced = _validated(Induced, raw, place, file)
    if not induced:
        return None
    for name in set(induced.induce) - corpora.keys():
        file.complain((*place, "induce"), f"{name!r} is not a corpus. {suggestion(name, corpora)}")
    sides = [corpora.get(name) for name in induced.induce]
    if not all(sides):
        return None
    first, second = (side.entry.language for side in sides if side)
    if not (first and second):
        file.complain((*place, "induce"), "needs the `language` of both corpora. Add it to them.")
    elif key not in (f"{first}-{second}", f"{second}-{first}"):
        file.complain((*place, "induce"), f"needs a corpus of each language of {key}, and has {first} and {second}.")
    return induced if key == f"{first}-{second}" else Induced(induce=induced.induce[::-1])


def _watches(file: YamlFile, corpora: Mapping[str, DeclaredCorpus | None], encoder: str | None) -> dict[str, Options]:
    watches: dict[str, Options] = {}
    known = declared(WatchOptions)
    for index, raw in enumerate(_section(file, "watch", list)):
        place = "watch", index
        watch = _validated(_Watch, raw, place, file, also=known)
        options = defaults_of(WatchOptions) | _valid_options(_among(raw, known), WatchOptions, place, file)
        for name in _matching(watch.corpus, (*place, "corpus"), corpora, file) if watch else ():
            corpus = corpora[name]
            if corpus and not corpus.is_dated:
                file.complain((*place, "corpus"), f"needs {{date}} in the path of {name}, or its time_column.")
            if name in watches:
                file.complain((*place, "corpus"), f"watches {name} again. Declare the corpus under a second name.")
            watches[name] = options | _encoder_for([corpus], options, encoder)
    return watches


def _all_pairs(
    file: YamlFile, corpora: Mapping[str, Any], routes: Routes, encoder: str | None
) -> tuple[PairEntry, ...]:
    pairs: dict[tuple[str, str, int], PairEntry] = {}
    for index, raw in enumerate(_section(file, "comparisons", list)):
        place = "comparisons", index
        for pair in _pairs(raw, place, corpora, routes, encoder, file):
            key, mirror = (pair.a, pair.b, pair.days_ago), (pair.b, pair.a, 0)
            if key not in pairs and mirror in pairs and not pair.days_ago:
                if not pair.has_direction:
                    key = mirror
                elif not pairs[mirror].has_direction:
                    pairs[key] = replace(pair, given=pairs.pop(mirror).given)
            # A pair that is named again keeps its place and gains the new options.
            earlier = pairs.setdefault(key, pair)
            pairs[key] = replace(earlier, given={**earlier.given, **pair.given})
            if pairs[key].given.get("alert_different") and not pairs[key].has_test:
                file.complain((*place, "alert_different"), "needs permutations, such as 99.")
    return tuple(pairs.values())


def _pairs(
    raw: Any, place: Place, corpora: Mapping[str, Any], routes: Routes, encoder: str | None, file: YamlFile
) -> Iterator[PairEntry]:
    known = declared(ComparisonOptions)
    comparison = _validated(_Comparison, raw, place, file, also=known)
    given = _valid_options(_among(raw, known), ComparisonOptions, place, file)
    sides = {
        side: _matching(pattern, (*place, side), corpora, file)
        for side, pattern in _among(raw, ("a", "b")).items()
        if isinstance(pattern, str)
    }
    if not comparison or not all(sides.values()):
        return
    days_ago = comparison.days_ago or 0
    named = product(sides["a"], sides["b"]) if "b" in sides else zip(sides["a"], sides["a"], strict=True)
    wanted = [(a, b) for a, b in named if a != b or days_ago]
    if not wanted:
        file.complain(place, "pairs a corpus only with itself. Name another as b, or add days_ago.")
    tests_drift = PairEntry("", "", days_ago, given).drift
    for a, b in wanted:
        if not (corpora[a] and corpora[b]):
            continue
        if days_ago and not corpora[b].is_dated:
            file.complain((*place, "days_ago"), f"needs {{date}} in the path of {b}, or its time_column.")
        source, target = corpora[a].entry.language, corpora[b].entry.language
        own = given | _encoder_for([corpora[a], corpora[b]], given, encoder)
        if None in (source, target) or source == target:
            yield PairEntry(a, b, days_ago, own)
        elif tests_drift and "encoder" not in own:
            text = f"tests {a} for drift from {b}, which is in another language."
            file.complain(place, f"{text} Add a multilingual encoder, or narrow the pattern.")
        elif route := routes.between(source, target):
            yield PairEntry(a, b, days_ago, own, route)
        elif "encoder" in own:
            yield PairEntry(a, b, days_ago, own, is_bridged=True)
        else:
            languages = "-".join(sorted((source, target)))
            cure = f"Add {languages} under dictionaries, or a multilingual encoder, or narrow the pattern."
            file.complain(place, f"needs a dictionary. {cure}")


def _encoder_for(corpora: Sequence[DeclaredCorpus | None], given: Options, shared: str | None) -> dict[str, Any]:
    """Records' own embeddings come before the study's encoder."""
    has_own = any(corpus and corpus.settings.embedding_column for corpus in corpora)
    encoder = given.get("encoder") or (None if has_own else shared)
    return {"encoder": encoder} if encoder else {}


def _matching(pattern: str, place: Place, corpora: Mapping[str, Any], file: YamlFile) -> list[str]:
    composed = partial(unicodedata.normalize, "NFC")
    if pattern in corpora:
        return [pattern]
    names = [name for name in corpora if fnmatchcase(composed(name), composed(pattern))]
    if not names and corpora:
        file.complain(place, f"{pattern!r} matches no corpus. {suggestion(pattern, corpora)}")
    return names


def _section(file: YamlFile, name: str, kind: type) -> Any:
    section = _among(file.content, [name]).get(name)
    return section if isinstance(section, kind) else kind()


def _among(raw: Any, keys: Any) -> dict[str, Any]:
    return {key: value for key, value in raw.items() if key in keys} if isinstance(raw, dict) else {}


def _validated(model: type[Model], raw: Any, place: Place, file: YamlFile, also: Any = ()) -> Model | None:
    """Report unknown keys and pass over them, so that the rest can still be checked."""
    known_keys = model.model_fields
    if not isinstance(raw, dict):
        file.complain(
            place, f"must have the keys {', '.join(name for name in known_keys if known_keys[name].is_required())}."
        )
        return None
    for key in raw.keys() - known_keys.keys() - set(also):
        file.complain((*place, key), f"is not known. {suggestion(key, [*known_keys, *also])}")
    try:
        return model.model_validate(_among(raw, known_keys))
    except ValidationError as error:
        for fault in error.errors():
            wrong = f"{fault['msg']}, not {fault['input']!r:.60}."
            file.complain((*place, *fault["loc"]), "is missing. Add it." if fault["type"] == "missing" else wrong)
        return None


def _valid_options(raw: Mapping[str, Any], group: Any, place: Place, file: YamlFile) -> dict[str, Any]:
    valid, mistakes = sort_out(group, raw)
    watchable = [measure.key for measure in MEASURES if measure.format]
    if valid.get("alert_on", "heldout") not in watchable:
        mistakes["alert_on"] = f"cannot be {valid['alert_on']!r}. {suggestion(valid['alert_on'], watchable)}"
    for name, mistake in mistakes.items():
        file.complain((*place, name), mistake)
    return valid
