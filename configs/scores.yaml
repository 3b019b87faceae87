title: Restoring the lower half of a digit
description: Each image is scored by the Dice overlap of the restored ink with the true ink. Out-of-fold predictions.
task: scores
models: data/scores/*.csv
columns: {score: dice}
slices: [digit]
