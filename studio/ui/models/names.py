"""What a model is called on screen."""

from pathlib import Path

from studio.project.check_models import BUILT_IN, REHEARSAL
from studio.project.format import DEFAULT_MODEL, Model


def short_name(model: Model | None, name: str) -> str:
    if model is None:
        return f"Missing model: {name}"
    if model.provider == BUILT_IN:
        return f"Built-in: {Path(model.model).stem}" if model.model else "Built-in model"
    return "Rehearsal" if model.provider == REHEARSAL else model.model or name


def listed_name(model: Model | None, name: str) -> str:
    return short_name(model, name) + (" (default)" if model and name == DEFAULT_MODEL else "")
