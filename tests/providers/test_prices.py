"""What calls cost. The models are picked from the price list, since its names and prices change."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data_snapshot import get_snapshot

from studio.project.format import Model
from studio.project.presets import PRESETS
from studio.project.prices import cost_of, prices_of, usual_prices
from tests.providers.calling import answered, model_at, one_agent
from tests.support.api_server import claude, speaks, text_block
from tests.support.teams import outcome

USED = {"input_tokens": 1000, "output_tokens": 100}


def listed(provider):
    return get_snapshot().find_provider(None, PRESETS[provider].price_list, None).models


CACHING = next(one.id for one in listed("anthropic") if one.get_prices(datetime.now(UTC)).cache_write_mtok)


def test_a_listed_models_call_is_priced_with_its_cache(api):
    api.answer(claude(text_block("Hi"), usage=(100, 50), cache=(2000, 300)))
    usage = Usage(input_tokens=2400, output_tokens=50, cache_read_tokens=2000, cache_write_tokens=300)
    receipt = answered(model_at(api, "anthropic", model=CACHING)).receipt
    assert receipt["cost"] == float(calc_price(usage, CACHING, provider_id="anthropic").total_price) > 0
    assert "unpriced" not in receipt


@pytest.mark.parametrize(
    ("provider", "more", "said"),
    [
        ("openai", {}, {"unpriced": True}),
        ("openai-compatible", {"model": CACHING}, {"unpriced": True}),
        ("openai", {"input_price": 2}, {"unpriced": True}),
        ("anthropic", {"model": CACHING, "input_price": 2, "output_price": 10}, {"cost": 0.003}),
        ("lm-studio", {"model": CACHING}, {"cost": 0}),
        ("vllm", {"input_price": 1, "output_price": 0}, {"cost": 0.001}),
        ("ollama", {"model": "big:120b-cloud"}, {"unpriced": True}),
        ("rehearsal", {}, {"cost": 0}),
    ],
)
def test_a_receipt_has_the_cost_or_says_that_it_is_unknown(api, provider, more, said):
    api.answer(speaks(provider, "Hi", usage=(1000, 100)))
    receipt = answered(model_at(api, provider, **more)).receipt
    assert {key: receipt[key] for key in receipt.keys() & {"cost", "unpriced"}} == said


def test_a_call_that_was_not_counted_has_no_cost_unless_it_is_free():
    assert [cost_of(Model(provider=name, model=CACHING), None) for name in ("anthropic", "vllm")] == [None, 0]


def test_one_price_typed_by_hand_replaces_only_its_half():
    model = Model(provider="anthropic", model=CACHING)
    typed = Model(provider="anthropic", model=CACHING, output_price=1234)
    assert usual_prices(typed) == pytest.approx((usual_prices(model).read, 1234))
    assert prices_of(typed) == (prices_of(model).read, 1234)


@pytest.mark.parametrize(
    ("address", "known"),
    [("https://api.anthropic.com/v1", True), ("https://example.org/v1", False)],
)
def test_any_server_is_priced_by_its_host(address, known):
    model = Model(provider="openai-compatible", base_url=address, model=CACHING)
    assert (cost_of(model, USED) is not None) == known


def test_a_host_that_only_begins_like_a_providers_has_no_price():
    name = next(one.id for one in listed("openai") if prices_of(Model(provider="openai", model=one.id)))
    model = Model(provider="openai-compatible", base_url="https://api.openai.com.example.org/v1", model=name)
    assert prices_of(model) is None


@pytest.mark.parametrize("provider", [name for name, preset in PRESETS.items() if preset.price_list])
def test_no_listed_models_call_costs_more_than_a_budget_reserves(provider):
    models = [Model(provider=provider, model=one.id) for one in listed(provider)]
    priced = [(model, prices) for model in models if (prices := prices_of(model))]
    assert len(priced) > 5
    for model, prices in priced:
        for read, cached in [(1, {}), (900_000, {}), (900_000, {"cache_write_tokens": 900_000})]:
            cost = cost_of(model, {"input_tokens": read, "output_tokens": 1, **cached})
            assert cost <= (read * prices.read + prices.written) / 1e6 * (1 + 1e-9), model.model


def test_a_money_budget_holds_at_listed_prices(runtime, api):
    api.answer(speaks("anthropic", "Hi"))
    data = one_agent(model_at(api, "anthropic", model=CACHING))
    assert outcome(runtime, data | {"limits": {"max_cost": 1e-6}})["error"]["code"] == "budget_exceeded"
    assert outcome(runtime, data | {"limits": {"max_cost": 1}})["output"] == "Hi"


def test_the_list_is_not_loaded_for_models_on_this_computer():
    script = """
import sys
from studio.project.format import Model
from studio.project.prices import cost_of, prices_of
for provider in ("builtin", "rehearsal", "ollama", "openai-compatible"):
    model = Model(provider=provider, base_url="http://localhost:1/v1", model="m")
    prices_of(model), cost_of(model, {"input_tokens": 1, "output_tokens": 1})
print("genai_prices" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"
