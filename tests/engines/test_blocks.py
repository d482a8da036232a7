import random

import numpy as np
import pytest
from pyspark.sql import functions

from embsim import EmbsimError, InputError
from embsim.engines.local import LocalEngine
from embsim.engines.spark.engine import SparkEngine
from embsim.engines.spark.fragments import fragments_of, reassemble
from embsim.engines.spark.frame_blocks import routing_keys
from embsim.engines.spark.rdd_blocks import can_shuffle


@pytest.fixture(params=["threads", "spilled", "rdds", "frames"])
def distribute(request):
    if request.param in ("threads", "spilled"):
        return LocalEngine(spills=request.param == "spilled").distribute
    spark = request.getfixturevalue("spark")
    return SparkEngine(spark.sparkContext if request.param == "rdds" else spark).distribute


def test_large_blocks_reach_the_partition_they_name_and_come_back_in_order(distribute):
    def addressed(source):
        return ((home, np.full(400_000, 10 * source + home)) for home in range(5))

    routed = distribute([1]).union(distribute([2])).flat_map(addressed).shuffle(5)
    with routed.reduce_partitions(lambda parts: sorted(part.mean() for part in parts)).cached() as means:
        assert means.collect() == list(means.stream()) == [[10 + home, 20 + home] for home in range(5)]


@pytest.mark.parametrize("size", [0, 5, 1_000_003])
def test_a_spilled_block_of_any_size_comes_back_whole_and_can_be_changed_apart(size):
    blocks = LocalEngine(spills=True).distribute([1, 2, 3]).map(lambda step: (np.arange(size) * step, np.arange(0)))
    with blocks.cached() as cached:
        for _ in range(2):
            for step, (values, empty) in enumerate(cached.collect(), 1):
                assert np.array_equal(values, np.arange(size) * step)
                assert not len(empty)
                values[:] = -1


def test_bad_input_crosses_a_shuffle_with_its_message_whole(distribute):
    def refuse(_):
        raise InputError("a.txt is wrong.\nMend it.")

    with pytest.raises(InputError, match=r"^a.txt is wrong.\nMend it.$"):
        distribute([1]).map(refuse).shuffle(2).reduce_partitions(len).collect()


def test_fragments_may_come_in_any_order_but_none_may_be_missing():
    blocks = [np.arange(size) for size in (0, 2**15 - 24, 100_000)]
    fragments = [fragment for block in blocks for fragment in fragments_of(0, block)]
    random.Random(0).shuffle(fragments)
    assert sorted(map(list, reassemble(fragments))) == list(map(list, blocks))
    with pytest.raises(EmbsimError, match="only part of a block"):
        list(reassemble(list(fragments_of(0, blocks[-1]))[1:]))


def test_routing_keys_agree_with_sparks_hash(spark):
    frame = spark.createDataFrame([(key,) for key in routing_keys(37)], "key int")
    assert [row[0] for row in frame.select(functions.pmod(functions.hash("key"), 37)).collect()] == list(range(37))


def test_this_spark_has_the_private_classes_of_the_quick_shuffle(spark):
    assert can_shuffle(spark.sparkContext)
