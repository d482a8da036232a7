import numpy as np
import pytest
from pyspark.sql import functions

from embsim import InputError
from embsim.spark.blocks import distribute
from embsim.spark.blocks.routing import routing_keys


@pytest.fixture(params=["rdds", "frames"])
def cluster(request, spark):
    return spark.sparkContext if request.param == "rdds" else spark


def test_large_blocks_reach_the_partition_they_name_and_come_back_in_order(cluster):
    def addressed(source):
        return ((home, np.full(400_000, 10 * source + home)) for home in range(5))

    routed = distribute(cluster, [1]).union(distribute(cluster, [2])).flat_map(addressed).shuffle(5)
    with routed.reduce_partitions(lambda parts: sorted(part.mean() for part in parts)).cached() as means:
        assert means.collect() == list(means.stream()) == [[10 + home, 20 + home] for home in range(5)]


def test_bad_input_crosses_a_shuffle_with_its_message_whole(cluster):
    def refuse(_):
        raise InputError("a.txt is wrong.\nMend it.")

    with pytest.raises(InputError, match=r"^a.txt is wrong.\nMend it.$"):
        distribute(cluster, [1]).map(refuse).shuffle(2).reduce_partitions(len).collect()


def test_routing_keys_agree_with_sparks_hash(spark):
    frame = spark.createDataFrame([(key,) for key in routing_keys(37)], "key int")
    assert [row[0] for row in frame.select(functions.pmod(functions.hash("key"), 37)).collect()] == list(range(37))
