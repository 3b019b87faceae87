title: Properties of a digit
description: Four overlapping properties, from the top half of each digit. Out-of-fold predictions.
task: multilabel
truth: data/multilabel/truth.csv
models: data/multilabel/*.csv
threshold: {even: 0.5, prime: 0.45, square: 0.4, looped: 0.45}
