"""Compare models from their predictions and write a review-ready report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reportgen.errors import ReportgenError

if TYPE_CHECKING:
    from reportgen import metrics
    from reportgen.api import Metric, Report, compare, run

__version__ = "0.6.1"
__all__ = ["Metric", "Report", "ReportgenError", "compare", "metrics", "run"]


def __getattr__(name: str) -> Any:
    """Load on first use, so that the command's --help waits for nothing."""
    if name not in __all__:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    return import_module("reportgen.metrics") if name == "metrics" else getattr(import_module("reportgen.api"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
