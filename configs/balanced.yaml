title: Diabetes progression
description: Will the disease progress faster than the median within a year? Out-of-fold predictions.
positive: fast
models: data/balanced/*.csv
