"""What a study comes to on one date: the files of each corpus, and the cache keys that follow from them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

from embsim.errors import EmbsimError, InputError
from embsim.io.records.folders import input_files
from embsim.io.records.schema import infer_schema
from embsim.io.saved.formats import fingerprint, in_cache_keys
from embsim.io.stores.listing import File
from embsim.io.stores.locations import Location
from embsim.mapping import induction, pairing
from embsim.measures import drift
from embsim.measures.catalogue import measure_versions
from embsim.settings import Options, Settings, from_options
from embsim.spaces.space import Space
from embsim.study.cache import Cache
from embsim.study.model import CorpusEntry, Induced, PairEntry, Study, path_on
from embsim.tasks.embed.embedding import Embedding
from embsim.tasks.inputs import CorpusInput, Input, input_from_files
from embsim.threads import side_by_side

_HASHED_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Listing:
    locations: tuple[Location, ...]
    files: tuple[File, ...]
    missing: tuple[EmbsimError, ...]
    """Why some of the locations gave no files."""
    versions: tuple[tuple[str, int, str], ...] = ()
    """Each file's address, its size, and what changes when its content does."""

    @classmethod
    def of(cls, locations: Sequence[Location]) -> "Listing":
        versions: dict[File, tuple[str, int, str]] = {}
        missing: list[EmbsimError] = []
        for location in locations:
            try:
                versions |= {file: version_of(file) for file in input_files(location)}
            except InputError as error:
                missing.append(error)
            except EmbsimError as error:  # the store failed, so nothing is known
                return cls(tuple(locations), (), (error,))
        return cls(tuple(locations), tuple(versions), tuple(missing), tuple(versions.values()))

    def require_files(self) -> None:
        if not self.files:
            raise self.missing[-1]

    def require_unchanged(self) -> None:
        """Refuse changed files, or what was read would be cached under the key of what was listed."""
        current = set(Listing.of(self.locations).versions)
        for file, version in zip(self.files, self.versions, strict=True):
            if version not in current:
                raise EmbsimError(f"{file.location} changed during the run. Run the study again.")


def version_of(file: File) -> tuple[str, int, str]:
    """A web server need give neither an ETag nor a time. Then only the content tells whether a file has changed."""
    if file.version:
        return str(file.location), file.size, file.version
    checksum = hashlib.sha256()
    with file.location.open() as stream:
        while chunk := stream.read(_HASHED_AT_ONCE):
            checksum.update(chunk)
    return str(file.location), file.size, checksum.hexdigest()


@dataclass(frozen=True)
class PlannedCorpus:
    name: str
    entry: CorpusEntry
    options: Options
    """What the study asks for or has pinned. The cache key follows from this and the files, as nothing is read yet."""
    document_options: Options
    listing: Listing
    halves: bool

    @cached_property
    def settings(self) -> Settings:
        return from_options(Settings, self.options)

    @cached_property
    def key(self) -> str:
        return fingerprint(self.listing.versions, in_cache_keys(self.settings))

    @property
    def size(self) -> int:
        return sum(file.size for file in self.listing.files)

    def as_documents(self) -> "PlannedCorpus":
        """Leave out the options of a space, so that changing those repeats no drift test."""
        return replace(self, options=self.document_options)

    def as_records(self) -> "PlannedCorpus":
        """Take only named documents for such, since a guess that changed between dates would pass for lost volume."""
        return replace(self, options={**self.document_options, "find_documents": False})

    def input(self) -> Input:
        self.listing.require_files()
        return input_from_files(self.listing.locations[-1], self.listing.files, self.name, self.options)

    def cached_in(self, cache: Cache) -> Embedding | None:
        cached = cache.load(self.key, self.name, self.halves)
        if cached and cache.is_outdated(self.key) and not self._is_plain_text(cached.space):
            return None
        return cached

    def _is_plain_text(self, cached: Space) -> bool:
        """Tell whether it was read as plain text, and would be today. Earlier readers could misread anything else."""
        if not cached.statistics or cached.statistics.input.records or self.settings.label_columns:
            return False
        if any(file.location.url.startswith(("gs://", "gcs://")) for file in self.listing.files):
            return False  # an object that Cloud Storage unpacks on the way was cut short
        try:
            corpus = self.input()
            if not isinstance(corpus, CorpusInput):
                return False
            layouts = infer_schema(self.name, corpus.files, self.settings).layouts.values()
        except InputError:
            return False
        return all(layout.format == "text" for layout in layouts)


@dataclass(frozen=True, eq=False)
class PlannedDictionary:
    """A file, or two corpora to induce it from."""

    name: str
    listing: Listing | None = None
    encoding: str | None = None
    corpora: tuple[PlannedCorpus, ...] = ()

    @cached_property
    def key(self) -> str:
        if self.listing:
            return fingerprint(self.name, self.listing.versions, self.encoding)
        return fingerprint([(corpus.name, corpus.key) for corpus in self.corpora], induction.VERSION)


@dataclass(frozen=True)
class PlannedPair:
    a: PlannedCorpus
    b: PlannedCorpus
    entry: PairEntry
    dictionaries: tuple[PlannedDictionary, ...]
    """One for each leg of the entry's route."""

    @cached_property
    def key(self) -> str:
        sides = [(side.name, side.key) for side in (self.a, self.b)]
        dictionary = [(source.key, vars(leg)) for source, leg in zip(self.dictionaries, self.entry.route, strict=True)]
        test = (
            [self.entry.options[name] for name in ("permutations", "alpha", "stop_after")]
            if self.entry.has_test
            else None
        )
        bridge = (self.entry.revision, pairing.VERSION) if self.entry.revision else None
        return fingerprint(sides, dictionary or bridge, self.entry.scoring, test, measure_versions())

    @property
    def reshuffles_key(self) -> str:
        """It leaves out the options, so that asking for more permutations adds only the new ones."""
        return fingerprint(self.a.key, self.b.key)

    @cached_property
    def drift_key(self) -> str:
        sides = [(side.name, side.as_documents().key) for side in (self.a, self.b)]
        return fingerprint(sides, self.entry.drift, drift.VERSION, *filter(None, [self.entry.revision]))

    @cached_property
    def volume_key(self) -> str:
        return fingerprint("documents", self.a.as_records().key)

    @property
    def keys(self) -> list[str]:
        """Those of every entry in the cache that the pair may use."""
        of_documents = [self.drift_key, self.volume_key] if self.entry.has_direction else []
        induced = [key for source in self.dictionaries for side in source.corpora for key in (source.key, side.key)]
        encoder = self.entry.options["encoder"]
        encoded = [encoder.memo.key_of(side.name) for side in (self.a, self.b)] if encoder else []
        return [self.a.key, self.b.key, self.key, self.reshuffles_key, *of_documents, *induced, *encoded]


@dataclass(frozen=True)
class Plan:
    study: Study
    date: date
    corpora: Mapping[str, PlannedCorpus]
    pairs: tuple[PlannedPair, ...]

    @property
    def keys(self) -> list[str]:
        return [key for pair in self.pairs for key in pair.keys]


def make_plan(study: Study, day: date) -> Plan:
    """List the files, and read no corpus. Corpora that no comparison names are left alone."""
    if day.year < 1000:
        raise InputError(f"The date {day} is too early for a study. Give one from the year 1000 on.")

    def locate(path: str, days_ago: int = 0) -> Location:
        return Location.of(path_on(path, day - timedelta(days_ago)), study.folder)

    def plan_corpus(name: str, days_ago: int) -> PlannedCorpus:
        corpus = study.corpora[name]
        days = {}
        if corpus.is_cut_by_time:
            last = day - timedelta(days_ago)
            days = {"days": f"{last - timedelta(corpus.entry.last_days - 1)}..{last}"}
        ages = reversed(range(days_ago, days_ago + corpus.entry.last_days))
        locations = list(dict.fromkeys(locate(corpus.entry.path, age) for age in ages))
        dated_name = f"{name}@-{days_ago}d" if days_ago else name
        options = {**corpus.options, **days}, {**corpus.document_options, **days}
        return PlannedCorpus(dated_name, corpus.entry, *options, Listing.of(locations), (name, days_ago) in halved)

    def plan_dictionary(key: str) -> PlannedDictionary:
        source = study.dictionaries[key]
        if isinstance(source, Induced):
            return PlannedDictionary(key, corpora=tuple(corpora[name, 0] for name in source.induce))
        return PlannedDictionary(locate(source).name, Listing.of([locate(source)]), study.dictionary_encoding)

    used = list(dict.fromkeys(leg.key for pair in study.pairs for leg in pair.route))
    inducing = {(name, 0) for key in used for name in getattr(study.dictionaries[key], "induce", ())}
    halved = {side for pair in study.pairs if pair.needs_halves for side in _sides(pair)}
    order = list(study.corpora)
    compared = {side for pair in study.pairs for side in _sides(pair)}
    needed = sorted(compared | inducing, key=lambda side: (order.index(side[0]), side[1]))
    corpora = dict(zip(needed, side_by_side(lambda side: plan_corpus(*side), needed), strict=True))
    dictionaries = dict(zip(used, side_by_side(plan_dictionary, used), strict=True))
    pairs = tuple(
        PlannedPair(corpora[p.a, 0], corpora[p.b, p.days_ago], p, tuple(dictionaries[leg.key] for leg in p.route))
        for p in study.pairs
    )
    return Plan(study, day, {corpus.name: corpus for corpus in corpora.values()}, pairs)


def _sides(pair: PairEntry) -> tuple[tuple[str, int], tuple[str, int]]:
    return (pair.a, 0), (pair.b, pair.days_ago)
