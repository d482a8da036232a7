"""What a selection goes by: words, vectors or both, and which documents an encoder has to see for that."""

from dataclasses import dataclass, replace

import numpy as np

from embsim.corpus.documents import Documents
from embsim.encoders.encoder import Encoder
from embsim.errors import CodedWarning
from embsim.mapping.lexicon import Lexicon
from embsim.tasks.bridging import Bridge, bridges_from, vocabulary_of
from embsim.tasks.select.candidates import Candidates
from embsim.tasks.select.choosing import Choice, Chooser, with_vectors
from embsim.tasks.select.model import FEWEST_TO_HOLD_OUT, TargetModel
from embsim.tasks.select.sources import Sources
from embsim.tasks.select.translation import in_the_pools_language


@dataclass(frozen=True)
class Judgement:
    choice: Choice
    features: str
    target: Documents
    """The samples that the model was fitted to."""
    pool: Documents
    warnings: list[CodedWarning]


def judge(
    sources: Sources, wanted: Candidates, chooser: Chooser, lexicon: Lexicon | None, encoder: Encoder | None
) -> Judgement:
    name, seed = sources.target.name, chooser.seed
    target, pool = wanted.sample(seed), chooser.pool.sample(seed)
    documents = chooser.pool.blocks.map(lambda block: block.documents)
    warnings = []
    if len(target) < FEWEST_TO_HOLD_OUT:
        text = f"{name} has only {len(target)} documents, so none was held out and the gain is not measured."
        warnings.append(CodedWarning("few-documents", text))

    bridges = _bridges(sources, target, pool, encoder) if encoder else []
    warnings += [CodedWarning("weak-bridge", bridge.doubt) for bridge in bridges if bridge.doubt]
    has_words = sources.has_text and not bridges
    in_common_words = target
    if has_words:
        lines, about_language = in_the_pools_language(name, target.token_lists, pool.token_lists, lexicon)
        in_common_words = replace(target, tokens=lines)
        # Records' own vectors may well be multilingual, and nothing else can bridge the languages.
        has_words = not (target.has_vectors and about_language and not lexicon)
        warnings += about_language if has_words else ()
    features = "vectors" if not has_words else "both" if encoder or target.has_vectors else "words"

    if encoder:
        if has_words:
            marked = chooser.shortlist(chooser.choose(documents, TargetModel.fit(in_common_words, pool, "words", seed)))
        else:
            marked = documents.map(lambda block: (block, np.ones(len(block), bool)))
        target = with_vectors(target, encoder, sources.target.engine, name)
        pool = with_vectors(pool, encoder, sources.target.engine, "the pool", is_background=True)
        in_common_words = replace(target, tokens=in_common_words.tokens)
        documents = chooser.encoded(marked, encoder)
    choice = chooser.choose(documents, TargetModel.fit(in_common_words, pool, features, seed))
    return Judgement(choice, features, target, pool, warnings)


def _bridges(sources: Sources, target: Documents, pool: Documents, encoder: Encoder) -> list[Bridge]:
    """Return one for each source that is in another language than the target. Words would pass it over."""
    own = vocabulary_of(sources.target.name, target.token_lists)
    others = (
        vocabulary_of(corpus.name, pool.token_lists.take(pool["corpus"] == number))
        for number, corpus in enumerate(sources.pool)
    )
    return bridges_from(own, others, encoder)
