title: Reading half a digit
description: Which of the ten digits is it, given only its top half? Out-of-fold predictions.
models: data/multiclass/*.csv
