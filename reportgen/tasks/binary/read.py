"""Reading the labels and outputs of a binary task."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from reportgen.arrays import Bools, Floats
from reportgen.config.schema import NO_COLUMN, Config
from reportgen.errors import InputError, suggest
from reportgen.inputs.assemble import assemble, hold_out, scored
from reportgen.inputs.columns.labels import (
    Classes,
    Labels,
    as_number,
    distinct,
    identity,
    marks_no_label,
    read_labels,
    stated_classes,
    usual_pair,
)
from reportgen.inputs.columns.numbers import holds_lists, looks_numeric, numbers
from reportgen.inputs.dataset import Dataset, HeldOut, Output
from reportgen.inputs.roles.class_scores import ClassScores, with_class_scores, within_unit
from reportgen.inputs.roles.source import LESSER_NAMES, USUAL_NAMES, Source, Sources
from reportgen.kernels.scale import are_probabilities, first_improbable
from reportgen.results import Note
from reportgen.wording import listing, named, quoted

_ABSENT = "other"


def read_binary(sources: Sources, known: Classes | None = None) -> tuple[Dataset, Classes, dict[str, HeldOut]]:
    """The classes are the negative and then the positive one. A partition, which may lack one, is given them."""
    job, classes = sources.job, known or _two_classes(sources, sources.labelled[0].labels())
    sources = sources.map(lambda source: with_output_roles(source, classes, job.config), truth=False)
    outputs = {source: _output(source, classes) for source in sources.runs}
    truths = sources.read_truths(lambda source: _positives(source, classes))
    held_out = {name: _held_out(source, classes) for name, source in sources.validation.items()}
    dataset = assemble(sources, truths, outputs)
    for name, (source, *_) in sources.models.items():
        if outputs[source].scores is None and not all(map(_like_confidence, _unused(source, classes).values())):
            text = (
                f"{named(name)} is judged on its predictions alone, though its file has an unused column of numbers "
                "within 0 to 1. If those are scores, name the column with columns: {score: ...}."
            )
            dataset.notes.append(Note(code="unused_scores", model=name, text=text))
    return dataset, classes, held_out


def _unused(source: Source, classes: Classes) -> dict[int, Floats]:
    """The columns with no role that could hold probabilities."""
    likely = (at for at in source.spare() if within_unit(source.table, at) and _holds_scores(source, at, classes))
    return {at: numbers(source.table, at) for at in likely}


def _like_confidence(values: Floats) -> bool:
    return bool(0.5 <= values.min() < values.max() and are_probabilities(values))


def _positives(source: Source, classes: Classes) -> Bools:
    return np.equal(classes.encode(source.labels(), lambda strays: f"Fix it. {source.how_to_ignore(*strays)}"), 1)


def _held_out(source: Source, classes: Classes) -> HeldOut:
    if "label" not in source.roles:
        raise source.lacks("the labels, which a validation file needs", "label")
    return hold_out(source, _positives(source, classes), _output(source, classes))


def _two_classes(sources: Sources, labels: Labels) -> Classes:
    config, present = sources.job.config, distinct(labels)
    if len(labels.values) == 2 and not usual_pair(present):
        present = labels.values
    if stated := stated_classes(sources.job):
        if len(stated) != 2:
            raise sources.job.error("classes", f"a binary task has two classes, not {len(stated)}. List two.")
        present = stated.names
    if len(present) > 2:
        gaps = [label for label in labels.values if marks_no_label(label)]
        gaps = gaps if len(present) - len(gaps) >= 2 else [label for label in gaps if label != "-1"]
        rarest = labels.values.index(gaps[0]) if gaps else labels.likeliest_slip()
        raise labels.error(
            rarest,
            f"{quoted(labels.values[rarest])} is one label too many for a binary task: the labels are "
            f"{labels.summary()}. Fix it, or set `task: multiclass`. "
            + sources.labelled[0].how_to_ignore(*gaps or [labels.values[rarest]]),
        )
    if len(present) == 1:
        present = _with_the_absent_class(sources, present[0])
    pair = usual_pair(present)
    if config.positive is None:
        if pair is None:
            raise labels.table.error(
                f"the labels are {labels.summary()}, and which is positive cannot be known. "
                "Say so with `positive: LABEL`, or --positive."
            )
        return Classes(pair)
    place = Classes(present).find(config.positive)
    if place is None:
        raise sources.job.error(
            "positive",
            f"the positive label {quoted(config.positive)} is not among those of {labels.table.name}. "
            + suggest(config.positive, present),
        )
    return Classes([present[1 - place], present[place]])


def _with_the_absent_class(sources: Sources, only: str) -> list[str]:
    """Both classes, when the test set holds just one."""
    positive = sources.job.config.positive
    if positive is not None and identity(positive) != identity(only):
        return [only, positive]
    for source in sources.runs:
        for at in source.likely_predictions():
            if not _holds_scores(source, at, Classes([only])):
                predicted = distinct(read_labels(source.table, at))
                if others := [label for label in predicted if identity(label) != identity(only)]:
                    return [only, others[0]]
    return list(usual_pair([only]) or [only, _ABSENT])


def _holds_scores(source: Source, at: int, classes: Classes, fewest_strays: int = 3) -> bool:
    """Whether a column holds numbers that are not labels. A few whole numbers are labels, if stray ones."""
    column = source.table.column(at)
    if not looks_numeric(column):
        return False
    if pc.count_distinct(column[:1000]).as_py() > 20:
        return True
    values = read_labels(source.table, at).values if pc.count_distinct(column).as_py() <= 20 else None
    if values is None:
        return True
    strays = [as_number(value) for value in values if classes.find(value) is None]
    fractional = any(number is not None and not number.is_integer() for number in strays)
    return fractional or sum(number is not None for number in strays) >= fewest_strays


def with_output_roles(source: Source, classes: Classes, config: Config) -> Source:
    """A pure function: which columns hold a model's scores, predictions and confidence."""
    named = "score" in source.roles
    if not named and source.called("prediction_label") and source.setting("confidence") is None:
        source = source.with_only("confidence", source.called("prediction_score"))
    source = with_class_scores(source, classes)
    if source.class_scores:
        source = _with_positive_column(source, source.class_scores, classes, config)
        if not named and (rivals := source.called(*USUAL_NAMES["score"])):
            raise source.ambiguous("score", [*source.roles["score"], *rivals])
    elif "confidence" not in source.roles:
        if scores := source.named_for_model("score"):
            source = source.with_only("prediction", sorted({*source.named_for_model("prediction")} - {*scores}))
        source = source.with_usual("score", *source.called(*LESSER_NAMES["score"]) or scores)
    # With no score, predictions that are numbers but not labels are the score.
    predicting, scoreless = source.with_prediction(), "score" not in source.roles
    at, fewest_strays = predicting.at("prediction"), 1 if source.scale and scoreless else 3
    if at is None or not _holds_scores(source, at, classes, fewest_strays):
        return predicting
    if scoreless:
        return source.with_role("score", at, in_place_of="prediction")
    if not named:
        raise source.ambiguous("score", [*source.roles["score"], at])
    return source


def _with_positive_column(source: Source, found: ClassScores, classes: Classes, config: Config) -> Source:
    if found.names is None and found.width == 1:
        return replace(source, class_scores=None)
    names = found.classes(classes, config.classes)
    places = [classes.find(name) for name in names]
    minus_one_as_zero = identity(classes.names[0]) == "-1" and sorted(names) == ["0", "1"]
    if 1 not in places or (None in places and not minus_one_as_zero and not (0 in places and config.task)):
        columns = listing([quoted(source.table.names[at]) for at in found.columns])
        raise source.table.error(
            f"no score is plainly that of the positive class {quoted(classes.names[1])}: it has {columns}. Name the "
            f"column with {source.naming(score='NAME')}. If it is the other class's, add "
            f"{source.model_setting(direction='lower')}."
        )
    source = replace(source, class_scores=replace(found, names=names))
    if len(found.columns) == 1 or source.scale == "logit":
        return source
    positive = found.columns[places.index(1)]
    return source.with_role("score", positive).with_role("other class", *(at for at in found.columns if at != positive))


def _output(source: Source, classes: Classes) -> Output:
    predicted = None
    if (at := source.at("prediction")) is not None:
        as_score = source.model_setting(columns={"score": _name(source, at)})
        advice = f"Fix it. If the column holds scores, name it as such instead, with {as_score}."
        predicted = classes.encode(read_labels(source.table, at), lambda _: advice) == 1
    if source.class_scores:
        scores = _positive_scores(source, source.class_scores, classes)
    elif (at := source.at("score")) is not None:
        listed, scores = holds_lists(source.table.column(at)), numbers(source.table, at)
        if not listed and (source.setting("score") is None or source.look_up(source.setting("score")) != at):
            _refuse_a_likely_confidence(source, scores, predicted)
    elif "confidence" in source.roles:
        scores = _from_confidence(source, predicted)
    elif predicted is None:
        raise source.lacks("scores or predictions", "score", "prediction")
    else:
        for at, values in _unused(source, classes).items() if source.setting("confidence") is None else ():
            if _like_confidence(values):
                aside = f" If it is neither, set {source.naming(confidence=NO_COLUMN)}."
                raise _may_be_confidence(source, at, "predictions", aside)
        return Output(None, predicted)
    return replace(scored(source, scores), predictions=predicted)


def _positive_scores(source: Source, found: ClassScores, classes: Classes) -> Floats:
    places, scores, scale = [classes.find(name) for name in found.names or ()], found.values, source.scale
    positive = scores[:, places.index(1)]
    if 0 not in places or scale in ("raw", "probability") or (scale is None and are_probabilities(scores)):
        return positive
    negative = scores[:, places.index(0)]
    if scale == "logit":
        return positive.astype(np.float64) - negative
    if (np.diff(negative[np.lexsort((-negative, positive))]) > 0).any():
        raise source.table.error(
            f"it has a score for each class, and they are not probabilities. Set {source.model_setting(scale='logit')} "
            f"to use their difference, or {source.model_setting(scale='raw')} to use the positive class's alone."
        )
    return positive


def _from_confidence(source: Source, predicted: Bools | None) -> Floats:
    if predicted is None:
        raise source.lacks("the predictions that the confidence is for", "prediction")
    at = source.roles["confidence"][0]
    confidence = numbers(source.table, at)
    if not are_probabilities(confidence):
        row = first_improbable(confidence)
        raise source.table.error(f"the confidence {confidence[row]:g} is not between 0 and 1. Fix it.", row)
    return np.where(predicted, confidence, 1 - confidence)


def _refuse_a_likely_confidence(source: Source, scores: Floats, predicted: Bools | None) -> None:
    if not _like_confidence(scores):
        return
    if "label" in source.table.plain_names:
        beside = "a column called 'label'"
    elif predicted is None and source.called(*USUAL_NAMES["prediction"]):
        beside = "a column that may hold predictions"
    elif predicted is None or predicted.all() or not predicted.any():
        return
    elif (ordered := -scores if source.lower else scores)[predicted].min() <= ordered[~predicted].max():
        beside = "predictions that no threshold on it gives"
    else:
        return
    raise _may_be_confidence(source, source.roles["score"][0], beside)


def _may_be_confidence(source: Source, at: int, beside: str, otherwise: str = "") -> InputError:
    name = _name(source, at)
    roles = {"confidence": name} | ({} if "prediction" in source.roles else {"prediction": "NAME"})
    return source.table.error(
        f"{quoted(name)} lies within 0.5 to 1 and stands beside {beside}, so it may be the confidence in the "
        f"predicted class. If so, set {source.model_setting(columns=roles)}. If it is the positive class's score "
        f"whatever is predicted, set {source.model_setting(columns={'score': name})}.{otherwise}"
    )


def _name(source: Source, at: int) -> str:
    return source.table.names[at] or str(at + 1)
