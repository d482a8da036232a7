"""A corpus to a space by gensim's word2vec, on the driver."""

import pyarrow as pa
import pyarrow.compute as pc

from embsim.corpus.lines import Lines
from embsim.corpus.statistics import WordCounts
from embsim.corpus.tokenised import TokenisedCorpus
from embsim.scratch import temporary_folder
from embsim.spaces.space import Space


def train_word2vec(corpus: TokenisedCorpus, vocabulary: WordCounts) -> Space:
    """Train CBOW or skip-gram (Mikolov et al., 2013) with gensim, on text that passes through a temporary file."""
    from gensim.models import Word2Vec

    settings = corpus.settings
    model = Word2Vec(
        vector_size=settings.dim,
        window=settings.window,
        min_count=settings.min_count,
        sg=int(settings.model == "skipgram"),
        ns_exponent=settings.smoothing,
        seed=settings.seed % 2**32,
        workers=settings.workers,
        sorted_vocab=0,
    )
    model.build_vocab_from_freq(vocabulary.as_dict())
    with temporary_folder() as folder, open(f"{folder}/text", "wb") as spool:
        # Blocks come in the order of their lines' hashes: shuffled, yet the same for any partitioning.
        spool.writelines(corpus.lines.map(_as_text).stream())
        spool.flush()
        model.train(corpus_file=spool.name, total_words=corpus.stats.tokens, epochs=settings.epochs)
    return Space(tuple(model.wv.index_to_key), model.wv.get_normed_vectors(), corpus.name, settings=settings)


def _as_text(lines: Lines) -> bytes:
    tokens = pa.LargeListArray.from_arrays(lines.offsets, lines.words.take(lines.ids))
    joined = pc.binary_join(tokens, pa.scalar(" ", pa.large_string()))
    return "".join(line + "\n" for line in joined.to_pylist()).encode()
