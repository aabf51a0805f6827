"""What a model is called on screen."""

from pathlib import Path

from studio.project.check_models import host_of
from studio.project.edits import fresh_id
from studio.project.format import Model
from studio.project.presets import BUILT_IN, OPENAI_COMPATIBLE, PRESETS, REHEARSAL, address_of
from studio.project.prices import Prices


def short_name(model: Model | None, name: str) -> str:
    if model is None:
        return f"Missing model: {name}"
    if model.provider == BUILT_IN:
        return f"Built-in: {Path(model.model).stem}" if model.model else "Built-in model"
    return "Rehearsal" if model.provider == REHEARSAL else model.model or name


def listed_name(model: Model | None, name: str) -> str:
    """With the project's own name for it, unless that only repeats the model's."""
    short = short_name(model, name)
    return short if model is None or name == fresh_id(short, ()) else f"{short} ({name})"


def connection_name(connection: Model, made: list[Model]) -> str:
    """The host tells apart what the provider's name alone does not."""
    title, host = PRESETS[connection.provider].title, host_of(address_of(connection))
    if connection.provider == OPENAI_COMPATIBLE:
        return host or title
    return f"{title}, {host}" if sum(one.provider == connection.provider for one in made) > 1 else title


def dollars(price: float | None) -> str:
    if price is None:
        return "unknown"
    if not price:
        return "free"
    return f"${price:,.2f}" if abs(price - round(price, 2)) < 1e-9 or price >= 1 else f"${price:.3g}"


def price_line(prices: Prices | None) -> str:
    if prices is None:
        return "Price: unknown. You can enter it under Limits and prices."
    if not any(prices):
        return "Price: free."
    return f"Price: {dollars(prices.read)} in and {dollars(prices.written)} out, for a million tokens."
