title: Five classifiers on six problems
description: Out-of-fold predictions on six small data sets that share no rows.
truth: "data/several-sets/truth/{dataset}.csv"
models: "data/several-sets/{model}/{dataset}.csv"
metric: auroc
