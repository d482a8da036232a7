"""embsim's distributed steps run in this process, for thousands of tiny jobs or an intermediate result."""

from contextlib import nullcontext

from embsim.api.same_domain import PermutationTest, Testing, run_test
from embsim.settings import Settings
from embsim.spark.blocks import Blocks
from embsim.spark.corpus import open_corpus
from embsim.spark.reading import Texts
from embsim.storage.corpus_files import read_splits
from embsim.storage.listing import list_files
from embsim.storage.locations import Location
from embsim.storage.splits import plan_tasks
from embsim.text.chunks import Text


class LocalBlocks(Blocks):
    """`source` is a list of partitions."""

    cores = 1

    def __init__(self, partitions: list[list]) -> None:
        super().__init__(partitions, iter)

    def map_partitions(self, step):
        return LocalBlocks([list(step(partition)) for partition in self.source])

    def shuffle(self, partitions):
        return LocalBlocks([[block for home, block in self.collect() if home == at] for at in range(partitions)])

    def union(self, other):
        return LocalBlocks(self.source + other.source)

    def cached(self):
        return nullcontext(self)

    def collect(self):
        return [block for partition in self.source for block in partition]

    stream = collect


def open_in_process(path):
    tasks = plan_tasks(list_files(Location.of(path)), 1, Settings())
    chunks = LocalBlocks([list(read_splits(task, Settings())) for task in tasks])
    return open_corpus("corpus", Texts(chunks, sum(len(text.data) for text in chunks.collect())), Settings())


def permutation_test_in_process(a: Text, b: Text, settings: Settings, testing: Testing) -> PermutationTest:
    with (
        open_corpus("a", Texts(LocalBlocks([[a]]), len(a.data)), settings) as first,
        open_corpus("b", Texts(LocalBlocks([[b]]), len(b.data)), settings) as second,
    ):
        return run_test(first, second, testing, None)
