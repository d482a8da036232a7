"""A study's encoders. Each is known by its revision, so that a changed model is never taken for changed text."""

from dataclasses import replace
from functools import cache

from embsim.encoders.encoder import Encoder
from embsim.encoders.memo import Memo
from embsim.io.stores.locations import Location
from embsim.settings import Options
from embsim.study.model import Study


def with_encoders(study: Study) -> Study:
    """Return the study with an `Encoder` in place of each one's name. It keeps its vectors in the store."""

    @cache
    def opened(name: str) -> Encoder:
        beside = Location.of(name, study.folder)
        encoder = Encoder.of(beside.url if beside.is_local and beside.kind() else name)
        return replace(encoder, name=name, memo=Memo(study.store / "vectors", str(encoder.revision)))

    def resolved(options: Options) -> Options:
        return {**options, "encoder": opened(options["encoder"])} if options.get("encoder") else options

    pairs = tuple(
        replace(pair, given=resolved(pair.given)) if "encoder" in pair.given else pair for pair in study.pairs
    )
    return replace(study, pairs=pairs, watches={name: resolved(options) for name, options in study.watches.items()})
