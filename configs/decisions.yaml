title: Tumour triage
description: >-
  Out-of-fold predictions from four measurements of shape and texture. A missed tumour costs five false alarms,
  and each model's threshold is chosen on separate validation rows.
positive: malignant
truth: data/decisions/truth.csv
models:
  logistic:
    path: data/decisions/logistic.csv
    validation: data/decisions/logistic-validation.csv
  forest:
    path: data/decisions/forest.csv
    validation: data/decisions/forest-validation.csv
baseline: logistic
threshold: min_cost
costs: {fp: 1, fn: 5}
slices: [size, texture]
