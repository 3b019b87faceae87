title: Spotting the digit eight
description: Out-of-fold predictions from the top half of each handwritten digit.
models:
  boosting: data/imbalanced/boosting.csv
  forest: data/imbalanced/forest.csv
  logistic: data/imbalanced/logistic.csv
