"""What a model costs, in US dollars: as typed by hand, or else as genai-prices lists it."""

import functools
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from studio.project.format import Model
from studio.project.presets import BUILT_IN, PRESETS, REHEARSAL, address_of

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

_MILLION = 1_000_000
_READING = re.compile(r"(input|cache_read|cache_write)(_image|_text)?_mtok")
_WRITING = re.compile(r"output(_reasoning|_text)?_mtok")


class Prices(NamedTuple):
    """Of a million tokens."""

    read: float
    written: float


def prices_of(model: Model) -> Prices | None:
    """The most that a token can cost, so that a budget holds. Unknown is not zero."""
    read, written = _given(model)
    if (read is None or written is None) and (listed := _listed(model)):
        lists = [one.prices for one in listed.prices] if isinstance(listed.prices, list) else [listed.prices]
        read = _dearest(lists, _READING) if read is None else read
        written = _dearest(lists, _WRITING) if written is None else written
    return None if read is None or written is None else Prices(read, written)


def usual_prices(model: Model) -> Prices | None:
    """Today's, for a short request that no cache helps with."""
    read = cost_of(model, {"input_tokens": 1000, "output_tokens": 0})
    written = cost_of(model, {"input_tokens": 0, "output_tokens": 1000})
    return None if read is None or written is None else Prices(read * 1000, written * 1000)


def cost_of(model: Model, usage: Mapping[str, Any] | None) -> float | None:
    """Of one call. None if the price or the token count is unknown."""
    read, written = _given(model)
    if read == written == 0:
        return 0.0
    if usage is None:
        return None
    cost: float = (usage["input_tokens"] * (read or 0) + usage["output_tokens"] * (written or 0)) / _MILLION
    if read is not None and written is not None:
        return cost
    if (listed := _listed(model)) is None:
        return None
    from genai_prices import Usage

    cached = min(usage.get("cache_read_tokens", 0), usage["input_tokens"])
    counted = Usage(
        input_tokens=usage["input_tokens"],
        output_tokens=usage["output_tokens"],
        cache_read_tokens=cached,
        cache_write_tokens=min(usage.get("cache_write_tokens", 0), usage["input_tokens"] - cached),
    )
    bill = listed.get_prices(datetime.now(UTC)).calc_price(counted)
    replaced = bill["input_price"] * (read is not None) + bill["output_price"] * (written is not None)
    return cost + float(bill["total_price"] - replaced)


def _given(model: Model) -> tuple[float | None, float | None]:
    """The prices that need no list."""
    otherwise = 0.0 if is_free(model) else None
    return (
        otherwise if model.input_price is None else model.input_price,
        otherwise if model.output_price is None else model.output_price,
    )


def is_free(model: Model) -> bool:
    if model.provider not in PRESETS:
        return model.provider in (BUILT_IN, REHEARSAL)
    # Ollama also passes requests on to its paid cloud.
    in_the_cloud = model.model.endswith(("-cloud", ":cloud")) or "//ollama.com" in address_of(model)
    return PRESETS[model.provider].self_hosted and not in_the_cloud


def _listed(model: Model) -> "ModelInfo | None":
    preset, address = PRESETS.get(model.provider), address_of(model)
    # The list takes a third of a second to load, and knows only hosts on the web.
    if preset is None or not (preset.price_list or address.startswith("https://")):
        return None
    return _look_up(preset.price_list, address, model.model)


@functools.lru_cache(256)
def _look_up(price_list: str, address: str, name: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    providers = get_snapshot().providers
    # The address comes first, since one company's API is also spoken by others at prices of their own.
    sellers = [one for one in providers if _serves(one.api_pattern, address)]
    for seller in (sellers or [one for one in providers if one.id == price_list])[:1]:
        listed = seller.find_model(name.removeprefix("models/"), all_providers=providers)
        prices = listed.get_prices(datetime.now(UTC)) if listed else None
        # An entry may have no prices, or only ones by the minute or by the request.
        if prices and (prices.input_mtok is not None or name.endswith(":free")):
            return listed
    return None


def _serves(pattern: str, address: str) -> bool:
    """The list's patterns are open at the end, but api.openai.com.example.org is not OpenAI."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    found = re.match(pattern, address)
    host_end = len(f"{parts.scheme}://{parts.hostname}")
    return found is not None and (found.end() >= host_end or found.group().endswith("."))


def _dearest(lists: "list[ModelPrice]", names: re.Pattern[str]) -> float:
    from genai_prices.types import TieredPrices

    found = [0.0]
    for name, price in (item for one in lists for item in vars(one).items()):
        if isinstance(price, TieredPrices) and names.fullmatch(name):
            found += [float(price.base), *(float(tier.price) for tier in price.tiers)]
        elif price is not None and names.fullmatch(name):
            found.append(float(price))
    return max(found)
