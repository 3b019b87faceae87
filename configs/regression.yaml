title: Diabetes progression, as a number
description: A measure of the disease one year on, from ten baseline measurements. Out-of-fold predictions.
models: data/regression/*.csv
