"""The least that any Spark program with Arrow has to do."""

import os
import sys

from pyspark.sql import SparkSession

if __name__ == "__main__":
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    spark = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false").getOrCreate()
    print(len(spark.range(10).mapInArrow(lambda batches: batches, "id long").collect()))
