"""All three APIs against llama.cpp's own server and a real model, through the runtime."""

import io
import json
import math

import pytest
from PIL import Image

from studio import pictures
from studio.errors import StepError
from tests.providers.asking import message
from tests.providers.calling import answered, embedded, listed, one_agent, refused
from tests.support.llama_server import KEY, llama_server
from tests.support.teams import outcome, settled, start

pytestmark = pytest.mark.inference

# SmolLM2's own template knows no tools. This one does, and shows the model a call, which it then imitates.
TEMPLATE = """\
{%- if tools %}<|im_start|>system
You can call these tools:
{% for tool in tools %}{{ tool | tojson }}
{% endfor %}<|im_end|>
<|im_start|>user
What is 3 + 4?<|im_end|>
<|im_start|>assistant
<tool_call>
{"name": "calculator", "arguments": {"expression": "3 + 4"}}
</tool_call><|im_end|>
<|im_start|>user
The calculator says 7. So what is it?<|im_end|>
<|im_start|>assistant
It is 7.<|im_end|>
{% endif %}
{%- for message in messages %}
{%- if message.role == 'tool' %}<|im_start|>user
The calculator says {{ message.content }}. So what is it?<|im_end|>
{% else %}<|im_start|>{{ message.role }}
{{ message.content or '' }}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>
{%- endfor %}<|im_end|>
{% endif %}
{%- endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    (template := folder / "tools.jinja").write_text(TEMPLATE)
    options = ["--ctx-size", "512", "--jinja", "--chat-template-file", str(template)]
    with llama_server(folder / "log", *options, "--embeddings", "--pooling", "mean") as url:
        yield url


@pytest.fixture(params=["llama.cpp", "anthropic", "openai"])
def model(request, address, monkeypatch):
    monkeypatch.setenv("PEER_KEY", KEY)
    return {"provider": request.param, "base_url": address, "model": "small", "key_env": "PEER_KEY"}


def asking(text, **more):
    return {"messages": [message("user", text)], "max_tokens": 30, **more}


def test_an_answer_streams_and_is_counted(model):
    heard = answered(model, asking("What is the capital of France?"))
    assert "Paris" in heard.streamed("text") == heard.parts[0]["text"]
    assert len(heard.fragments) > 3
    assert heard.reply["usage"]["output_tokens"] == len(heard.fragments) + 1
    assert (heard.reply["usage"]["input_tokens"], heard.reply["truncated"]) == (16, False)


def test_a_tool_is_called_and_its_result_is_read(runtime, model):
    data = one_agent(model, "", extensions=["calc"], settings={"max_tokens": 60})
    run = start(runtime, data, "What is 17 * 32?")
    assert "544" in settled(run)["output"]
    assert any(line["text"].endswith("got from calculator: 544") for line in run.log())


def test_an_answer_comes_in_fields(runtime, model):
    settings = {"fields": [{"name": "city", "type": "text"}], "max_tokens": 40}
    data = one_agent(model, "", settings=settings)
    assert outcome(runtime, data, "Which city is the capital of France? Reply in JSON.")["output"] == {
        "city": "Paris"
    }


@pytest.mark.parametrize("model", ["llama.cpp"], indirect=True)
def test_the_chat_route_holds_a_model_to_its_schema(model):
    schema = {"type": "object", "properties": {"zz": {"enum": ["qq"]}}, "required": ["zz"]}
    heard = answered(model, asking("Hi", schema=schema | {"additionalProperties": False}))
    assert json.loads(heard.streamed("text")) == {"zz": "qq"}


def test_an_answer_cut_by_the_token_limit_is_marked(model):
    heard = answered(model, asking("Tell a long story.", max_tokens=4))
    assert (heard.reply["truncated"], heard.reply["usage"]["output_tokens"]) == (True, 4)
    assert "was cut off at its token limit" in heard.receipt["warning"]


def test_an_overlong_talk_is_trimmed_and_an_overlong_question_refused(runtime, model):
    request = asking("What is the capital of France?")
    request["messages"][:0] = [message("user", "word " * 700), message("assistant", "Noted.")]
    heard = answered(model, request)
    assert "Paris" in heard.streamed("text")
    assert "so it did not see the oldest turn." in heard.receipt["warning"]
    assert outcome(runtime, one_agent(model), "word " * 700)["error"]["code"] == "context_too_long"


def test_a_picture_is_refused_clearly(model, home):
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "png")
    mark = pictures.keep(home.pictures, file.getvalue(), "night.png")
    assert refused(model, asking(f"What is {mark}?")).code == "pictures_unsupported"


def test_the_models_are_listed_and_a_wrong_key_is_refused(model, monkeypatch):
    assert listed(model["base_url"], model["provider"], KEY) == ["small"]
    monkeypatch.setenv("PEER_KEY", "wrong")
    assert refused(model).code == "model_key_refused"


@pytest.mark.parametrize("model", ["llama.cpp"], indirect=True)
def test_embeddings_put_like_texts_together(model):
    cat, kitten, tax = embedded(model, ["The cat sleeps.", "A kitten is sleeping.", "Income tax rose by 4%."])
    assert len(cat) == 960
    assert math.dist(cat, kitten) < math.dist(cat, tax)
    with pytest.raises(StepError) as caught:
        embedded(model, ["word " * 700])
    assert (caught.value.code, caught.value.retryable) == ("context_too_long", False)
