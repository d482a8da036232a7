"""Order candidate sources by how well they suit a target."""

from embsim.options import EmbeddingOptions
from embsim.tasks.compare import PairOptions


class RankOptions(PairOptions, EmbeddingOptions, total=False):
    pass
