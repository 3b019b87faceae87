"""Partitioned Parquet tables, and holding a cluster's results to those in memory."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

MODELS = "models: {a: {path: t, columns: {score: a}}, b: {path: t, columns: {score: b}}}\n"
NOT_ON_A_CLUSTER = "which a cluster gathers only if it is named"


def clicks(rows=3000, prevalence=0.1, seed=0, digits=None):
    rng = np.random.default_rng(seed)
    y, shared = (rng.random(rows) < prevalence).astype(int), rng.normal(size=rows)
    scores = {name: expit(shared + rng.normal(size=rows) + gap * y - 2) for name, gap in (("a", 2), ("b", 1.7))}
    scores = {name: own.round(digits) if digits else own for name, own in scores.items()}
    return pd.DataFrame({"id": np.arange(rows), "y_true": y, **scores})


def save(folder, frame, parts=5):
    """In parts of uneven lengths."""
    folder.mkdir(parents=True, exist_ok=True)
    ends = (np.linspace(0, 1, parts + 1) ** 1.3 * len(frame)).astype(int)
    for part in range(parts):
        frame.iloc[ends[part] : ends[part + 1]].to_parquet(folder / f"part-{part}.parquet", index=False)


def leaves(tree, path=""):
    if isinstance(tree, dict) and NOT_ON_A_CLUSTER in (tree.get("undefined") or ""):
        return {path: NOT_ON_A_CLUSTER}
    if not isinstance(tree, dict | list):
        return {path: tree}
    members = tree.items() if isinstance(tree, dict) else enumerate(tree)
    return {at: leaf for key, own in members for at, leaf in leaves(own, f"{path}/{key}").items()}


def assert_alike(large, small):
    """Everything in results.json, but for what the cluster says that it cannot find. Gives the names of those."""
    for results in (large, small):
        del results["provenance"]["time"]
        results["provenance"]["config"].pop("cluster", None)
    missing = {at for at, leaf in leaves(large).items() if leaf == NOT_ON_A_CLUSTER}
    names = {at.rpartition("/")[2] for at in missing}
    for results in (large, small):
        results["comparisons"] = [pair for pair in results["comparisons"] if pair["metric"] not in names]
    ours, theirs = (
        {at: leaf for at, leaf in leaves(results).items() if not {at, at.rpartition("/")[0]} & missing}
        for results in (large, small)
    )
    assert ours.keys() == theirs.keys(), ours.keys() ^ theirs.keys()
    for at, leaf in theirs.items():
        loose = at.rpartition("/")[2] in ("se", "low", "high", "p", "p_holm")
        expected = pytest.approx(leaf, rel=1e-6 if loose else 1e-12, abs=1e-13) if isinstance(leaf, float) else leaf
        assert ours[at] == expected, (at, ours[at], leaf)
    return names


def on_both(project, config, **options):
    """The results on a local cluster and in memory."""
    return project.results(f"{config}\ncluster: local", **options), project.results(config, **options)


def apart(project, frame, change=lambda own: own):
    save(project.folder / "truth", frame.drop(columns=["a", "b"]), parts=4)
    for name, parts in (("a", 3), ("b", 6)):
        save(project.folder / name, change(frame[["id", name]].rename(columns={name: "score"})), parts)
    return "truth: truth\nmodels: {a: a, b: b}\n"


def shuffled(frame):
    return frame.sample(frac=1, random_state=len(frame) + int(1000 * frame.iloc[0, -1]))


def weighted(frame):
    own = np.random.default_rng(1)
    return frame.assign(w=own.lognormal(size=len(frame)) * (own.random(len(frame)) > 0.02))
