"""Marks become pictures on their way to a model."""

import asyncio
import base64
import io
import json

import pytest
from PIL import Image

from studio import pictures
from studio.errors import StepError
from studio.project.format import Model
from studio.providers import picture_parts
from studio.providers.fitting import Fitting
from tests.providers.asking import CALCULATOR, message
from tests.providers.calling import APIS, answered, call_of, model_at, one_agent, refused, result_of
from tests.support.api_server import refusal, speaks
from tests.support.teams import outcome


@pytest.fixture
def draw(home):
    def picture(title, shade=0):
        """Its mark, and its bytes in base 64."""
        Image.new("RGB", (8, 8), (shade, 0, 0)).save(file := io.BytesIO(), "png")
        mark = pictures.keep(home.pictures, file.getvalue(), title)
        return mark, base64.b64encode((home.pictures / pictures.MARK.match(mark)[2]).read_bytes()).decode()

    return picture


def charted(mark):
    return {
        "messages": [message("user", "Chart it."), call_of("a"), result_of("a", mark)],
        "tools": [CALCULATOR],
    }


@pytest.mark.parametrize("provider", APIS)
def test_a_picture_reaches_the_model_once_and_no_journal(runtime, home, api, draw, provider):
    mark, data = draw("cat.png")
    api.answer(speaks(provider, "A cat."))
    assert (
        outcome(runtime, one_agent(model_at(api, provider)), f"What is {mark}? {mark}")["output"] == "A cat."
    )
    url = f"data:image/png;base64,{data}"
    question, title, image = (api.requests[0].get("input") or api.requests[0]["messages"])[-1]["content"]
    assert (question["text"], title["text"]) == (f"What is {mark}? {mark}", '\nThe picture "cat.png":')
    assert image == {
        "openai": {"type": "input_image", "image_url": url, "detail": "auto"},
        "anthropic": {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}},
    }.get(provider, {"type": "image_url", "image_url": {"url": url}})
    assert not any(data.encode() in path.read_bytes() for path in home.folder.rglob("*") if path.is_file())


def test_a_tools_picture_follows_its_result(api, draw):
    mark, data = draw("Sales")
    api.answer("Rising.")
    assert "warning" not in answered(model_at(api, "vllm"), charted(mark)).receipt
    result, shown = api.requests[0]["messages"][2:]
    assert (result["content"], shown["role"]) == (mark, "user")
    assert shown["content"][-1]["image_url"]["url"].endswith(data)


def test_a_model_that_reads_none_refuses_the_users_but_not_a_tools(api, draw):
    mark, _ = draw("cat.png")
    model = model_at(api, "vllm", reads_pictures=False)
    error = refused(model, {"messages": [message("user", mark)]})
    assert (error.code, error.before_work, api.requests) == ("pictures_unsupported", True, [])
    assert 'the picture "cat.png", but the model "demo" does not read pictures.' in error.message
    api.answer("Here it is.")
    answered(model, charted(mark))
    assert api.requests[0]["messages"][-1] == {"role": "tool", "tool_call_id": "a", "content": mark}


@pytest.mark.parametrize(
    "answer",
    [
        refusal("image input is not supported - hint: you may need to provide the mmproj", 500),
        refusal("No endpoints found that support image input", 404),
        refusal("demo is not a multimodal model"),
    ],
)
def test_a_servers_refusal_is_explained_and_a_tools_picture_is_done_without(api, draw, answer):
    mark, data = draw("cat.png")
    api.answer(answer, answer, "Fine.")
    error = refused(model_at(api, "vllm"), {"messages": [message("user", mark)]})
    assert (error.code, error.retryable) == ("pictures_unsupported", False)
    assert answer.body["error"]["message"] in error.message
    warning = answered(model_at(api, "vllm"), charted(mark)).receipt["warning"]
    assert warning == 'Writer went on without its pictures, because the model "demo" refused them.'
    assert [data in json.dumps(body) for body in api.requests] == [True, True, False]


def test_a_conversation_goes_on_past_a_picture_that_its_new_model_refuses(api, draw):
    mark, _ = draw("cat.png")
    api.answer(refusal("demo is not a multimodal model"), "Fine.")
    request = {"messages": [message("user", mark), message("assistant", "A cat."), message("user", "And?")]}
    assert "went on without its pictures" in answered(model_at(api, "vllm"), request).receipt["warning"]


def test_the_built_in_model_reads_no_pictures(home, draw):
    with pytest.raises(StepError, match="but the built-in model does not read pictures"):
        fitting = Fitting(
            Model(provider="builtin"), {"messages": [message("user", draw("a")[0])]}, home.pictures
        )
        asyncio.run(fitting.reply(None, None))


def test_a_missing_picture_stays_text_with_a_warning(api):
    mark = f"![gone.png](picture:{'0' * 32}.png)"
    api.answer("Which?")
    warning = answered(model_at(api, "vllm"), {"messages": [message("user", mark)]}).receipt["warning"]
    assert warning == 'Writer did not see the picture "gone.png", which is not on this computer.'
    assert api.requests[0]["messages"] == [{"role": "user", "content": mark}]


def test_too_many_in_one_question_are_refused_and_older_ones_give_way(api, draw):
    marks, data = zip(*(draw(f"p{at}", at) for at in range(21)), strict=True)
    model = model_at(api, "vllm")
    assert refused(model, {"messages": [message("user", " ".join(marks))]}).code == "too_many_pictures"
    api.answer("Fine.")
    warning = answered(model, {"messages": [message("user", mark) for mark in marks]}).receipt["warning"]
    assert [one in json.dumps(api.requests) for one in data] == [False] + [True] * 20
    assert warning == 'Writer did not see the picture "p0", for which newer pictures left no room.'


def test_pictures_that_are_too_large_together_are_refused(api, draw, monkeypatch):
    monkeypatch.setattr(picture_parts, "MOST_BYTES", 100)
    request = {"messages": [message("user", draw("a", 1)[0] + draw("b", 2)[0])]}
    assert refused(model_at(api, "vllm"), request).code == "too_many_pictures"


def test_a_budget_counts_a_picture_before_the_call(runtime, api, draw):
    api.answer("Fine.")
    data = one_agent(model_at(api, "vllm")) | {"limits": {"max_tokens": 7000}}
    assert outcome(runtime, data, draw("cat.png")[0])["error"]["code"] == "budget_exceeded"
    assert outcome(runtime, data, "No picture.")["output"] == "Fine."
    assert len(api.requests) == 1


@pytest.mark.parametrize("ending", ["jpeg", "tiff"])
def test_a_huge_picture_is_shrunk_and_still_turned_upright(home, monkeypatch, ending):
    monkeypatch.setattr(pictures, "_ROOMY_PIXELS", 1000)
    monkeypatch.setattr(pictures, "LONGEST_SIDE", 100)
    lying = Image.new("L", (601, 401), "white")
    lying.paste("black", (0, 0, 300, 401))
    (exif := Image.Exif())[0x112] = 6
    lying.save(file := io.BytesIO(), ending, exif=exif)
    mark = pictures.keep(home.pictures, file.getvalue(), "a")
    with Image.open(home.pictures / pictures.MARK.match(mark)[2]) as kept:
        shades = [kept.convert("L").getpixel((60, y)) > 128 for y in (2, 45, 55, 97)]
        assert (kept.size, shades) == ((66, 100), [False, False, True, True])
