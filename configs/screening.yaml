title: Screening for tumours
description: The test set has far more malignant tumours than a screening clinic meets, so it is reweighted to 5%.
positive: malignant
truth: data/decisions/truth.csv
models:
  logistic: data/decisions/logistic.csv
  forest: data/decisions/forest.csv
prevalence: 0.05
metrics: [sensitivity@specificity=0.9, precision, lr_positive]
