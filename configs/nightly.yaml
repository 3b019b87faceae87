# `make demo` replays twelve nights of this config. A real job would read a fresh file each night.
title: Nightly check
description: A forest, retrained every night, beside a fixed logistic model. Tonight a bug blanked a row of pixels.
models:
  forest: {path: data/nightly/predictions.csv, columns: {score: night_12}}
  logistic: {path: data/nightly/predictions.csv, columns: {score: logistic}}
history: ../output/nightly-history
gate:
  - {max_drop: 0.02}
  - {model: forest, metric: auroc, min: 0.9}
formats: [html, pdf, json, csv, md, junit]
