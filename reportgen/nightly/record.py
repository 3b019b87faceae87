"""One run as the history stores it."""

import hashlib
import re

from pydantic import ValidationError

from reportgen.arrays import without_rounding_error
from reportgen.results import Check, Record, Results
from reportgen.stats.estimate import Estimate

FORMAT = 1

_ENVELOPE = re.compile(rb'\{"format": (\d{1,9}), "sha256": "(\w{64})", "run": ')
_ANY_FORMAT = re.compile(rb'"format":\s*(\d{1,9})')


class Damaged(Exception):
    """A record is not as it was written."""


class NewerFormat(Exception):
    """A record comes from a later release."""


class Uncertainty(Record):
    """With the value in the results, all that an unpaired test needs."""

    size: float
    variance: float | None
    run_variance: float = 0.0


class Run(Record):
    number: int
    pinned: int
    """The run that was the gate's reference at the time."""
    test_set: str
    """A digest of the ids, labels, weights, groups and folds."""
    paired: list[str]
    """The metrics whose per-row influences were saved beside the record."""
    rows_sha256: str = ""
    precision: dict[str, dict[str, Uncertainty]]
    results: Results

    def value(self, model: str, key: str) -> float | None:
        metrics = self.results.models[model].metrics if model in self.results.models else {}
        return metrics[key].value if key in metrics else None

    def estimate(self, model: str, key: str) -> Estimate:
        if (value := self.value(model, key)) is None:
            return Estimate(undefined=f"run {self.number} has no value for it")
        own, runs, folds = self.precision[model][key], self.results.models[model].runs, self.results.data.folds or 0
        return Estimate(
            value, own.size, own.variance, folds=folds, runs=runs, run_variance=own.run_variance, run_df=runs - 1
        )

    def signature(self, model: str) -> tuple[object, ...]:
        """Equal for two runs in which a model gave the same predictions for the same rows."""
        values = (each.value for each in self.results.models[model].metrics.values())
        return self.test_set, *map(without_rounding_error, values)

    def failures(self, model: str) -> list[Check]:
        checks = self.results.gate.checks if self.results.gate else []
        return [check for check in checks if check.model == model and check.status == "fail"]

    def held_to_history(self, model: str) -> bool:
        checks = self.results.gate.checks if self.results.gate else []
        return any(check.model == model and check.rule == "history" for check in checks)

    def drops(self, model: str, key: str) -> list[Check]:
        """The failures in which a metric fell against the history."""
        return [
            check for check in self.failures(model) if check.rule == "history" and check.metric == key and check.change
        ]


def seal(run: Run) -> bytes:
    body = run.model_dump_json().encode()
    return b'{"format": %d, "sha256": "%s", "run": %s}\n' % (FORMAT, hashlib.sha256(body).hexdigest().encode(), body)


def unseal(content: bytes) -> bytes:
    """A record's body, once it is seen to be whole. That is quick, where parsing it is not."""
    if (stated := _ANY_FORMAT.search(content[:200])) and int(stated[1]) > FORMAT:
        raise NewerFormat(int(stated[1]))
    envelope = _ENVELOPE.match(content)
    body = content[envelope.end() :].rstrip()[:-1] if envelope else b""
    if not envelope or hashlib.sha256(body).hexdigest().encode() != envelope[2]:
        raise Damaged
    return body


def parse(body: bytes) -> Run:
    try:
        return Run.model_validate_json(body)
    except ValidationError:
        raise Damaged from None
