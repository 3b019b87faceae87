"""One AUROC from PySpark's evaluator with its defaults, on every core of this machine."""

import os
import sys

from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.sql import SparkSession

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.driver.memory": "8g"}
spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
evaluator = BinaryClassificationEvaluator(rawPredictionCol="y_score", labelCol="y_true")
print(evaluator.evaluate(spark.read.parquet(sys.argv[1])))
