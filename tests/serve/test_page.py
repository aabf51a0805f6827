import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, look, visit
from tests.support.model_server import ModelServer, Say, Status
from tests.support.serving import serving
from tests.support.teams import agent, node, project, system, team, template, two_views, user

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
LONG_NUMBER = 2**63 - 1
ORDER = {
    "id": LONG_NUMBER,
    "total": 12.0,
    "paid": False,
    "payee": "Ann\u202e",
    "lines": [{"item": "Lamp", "price": 7}, {"item": "Desk", "price": 5}, {"item": "Pen", "price": None}],
}
IS_IN_THE_PICTURE = """(card) => {
  const [place, view] = [card, card.closest("#picture")].map((one) => one.getBoundingClientRect());
  return place.top >= view.top && place.bottom <= view.bottom;
}"""
JOBS = ("echo", "order", "tool", "form", "many", "flaky")


def office(server):
    types = {"words": "text", "amount": "number", "day": "date", "rush": "yes_no", "tags": "list"}
    fields = [{"name": "job", "type": "choice", "choices": JOBS, "required": True, "description": MARKUP}]
    fields += [
        {"name": name, "type": kind} for name, kind in (types | {"notes": "file", "papers": "folder"}).items()
    ]
    asked = [{"name": "guests", "type": "number", "required": True}, {"name": "vegan", "type": "yes_no"}]
    nodes = {
        "ask": node("input", fields=fields),
        "echo": template("{{ input }}") | {"title": MARKUP},
        "order": template(f"{{{{ {json.dumps(ORDER, ensure_ascii=False).replace('null', 'none')} }}}}"),
        "check": node("approval", prompt=MARKUP, source="{{ request.words }}"),
        "tool": agent("Count", extensions=["calc"]),
        "form": node("ask", prompt="Who comes?", answer="form", fields=asked),
        "many": node("map", team="one", items="{{ range(1000) | list }}", max_items=1000, concurrency=50),
        "flaky": agent("Flaky", policy={"retries": 0}),
    }
    edges = [(f"ask > {job}", {"when": f"input.job == '{job}'"}) for job in JOBS]
    edges += [
        f"{end} > answer" for end in ("echo", "tool", "form.answered", "many", "flaky", "check.rejected")
    ]
    one = team({"double": template("{{ input * 2 }}")}, "ask > double > answer")
    data = project(team(nodes, *edges, "order > check.approved > answer"), server, one=one)
    data["extensions"]["calc"]["settings"] = {"approval": "always"}
    return data | {"name": MARKUP, "description": MARKUP}


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def model():
    with ModelServer(lambda _: "") as running:
        yield running


@pytest.fixture(scope="module")
def served(tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("office")
    with serving(folder, office(model), env={"STUDIO_HOME": str(folder / "home")}) as running:
        yield running


@pytest.fixture(scope="module")
def page(browser, served):
    with visit(browser, served) as opened:
        yield opened


def field(page, label):
    return page.locator("#start").get_by_label(label)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def start(page, job):
    before = page.url
    field(page, "Job").select_option(job)
    press(page, "Run")
    expect(page).not_to_have_url(before)
    expect(page.locator('#runs a[aria-current="true"]')).to_have_attribute("href", f"#run={run_id(page)}")


def run_id(page):
    return page.url.partition("#run=")[2]


def output(page, served):
    expect(page.locator("#run-state")).to_have_text("Completed")
    return served.ask(None, "GET", f"/workflow/status/{run_id(page)}")[1]["output"]


def card(page, title):
    return page.locator(".node").filter(has=page.get_by_text(title, exact=True))


def test_the_form_sends_every_kind_of_field_and_all_text_stays_text(browser, served):
    def choose(label, **files):
        chosen = [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
        field(page, label).set_input_files(chosen)

    def is_refused_at(label, why):
        press(page, "Run")
        expect(field(page, label)).to_have_accessible_description(re.compile(why))
        expect(field(page, label)).to_be_focused()

    with visit(browser, served, "#token=wrong") as page:
        expect(page.get_by_role("alert")).to_contain_text("does not take this token")
        look(page, "locked")
        page.keyboard.type(f"{served.token}\n")
        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        is_refused_at("Job", "This is needed")
        for label, text in {"Words": MARKUP, "Amount": "1,234", "Day": "2030-01-31", "Tags": "a\nb"}.items():
            field(page, label).fill(text)
        field(page, "Job").select_option("echo")
        field(page, "Rush").select_option("No")
        page.reload()
        is_refused_at("Amount", "Write 1234 or 1.234")
        look(page, "form")
        field(page, "Amount").fill("1.234,5")
        for data, why in (
            (b"%PDF\0", "not a text file"),
            ("Zoë".encode("cp1252"), "UTF-8"),
            (b"\r\n", "is empty"),
            (bytes(5 << 20), "4 MB"),
        ):
            choose("Notes", notes=data)
            is_refused_at("Notes", why)
        choose("Notes", notes="Zoë\r\n".encode("utf-16"))
        choose("Papers", one="\ufeffÉ".encode(), two=b"")
        field(page, "Words").press("Control+Enter")
        assert output(page, served) == {
            "job": "echo",
            "words": MARKUP,
            "amount": 1234.5,
            "day": "2030-01-31",
            "rush": False,
            "tags": ["a", "b"],
            "notes": {"name": "notes", "path": "", "text": "Zoë\n"},
            "papers": [{"name": "one", "path": "", "text": "É"}, {"name": "two", "path": "", "text": ""}],
        }
        expect(page.locator("#answer")).to_contain_text(MARKUP)
        expect(card(page, MARKUP)).to_contain_text("Done")
        expect(card(page, "order")).to_contain_text("Skipped")
        assert (page.locator(".wire.taken").count(), page.locator("img").count()) == (2, 0)
        with page.expect_download() as saved:
            press(page, "Save the answer")
        assert json.loads(saved.value.path().read_bytes()) == output(page, served)
        look(page, "answer")
        press(page, "Sign out")
        expect(page.get_by_label("Token")).to_be_focused()
        assert page.evaluate("sessionStorage.length + localStorage.length") == 0


def test_a_record_is_edited_and_what_is_not_touched_goes_on_exactly(page, served):
    field(page, "Words").fill("The invoice")
    start(page, "order")
    request = page.locator(".request")
    for words in (str(LONG_NUMBER), "Ann«U+202E»", MARKUP):
        expect(request).to_contain_text(words)
    look(page, "approval")
    press(page, "Edit…")
    request.get_by_label("Price").nth(2).fill("1,5")
    request.get_by_label("Leave out item 2").check()
    request.get_by_label("Paid").select_option("Yes")
    page.reload()
    press(page, "Approve as edited")
    expect(request.get_by_role("alert")).to_contain_text("Enter a number")
    look(page, "editing")
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type("1.5\n")
    lines = [ORDER["lines"][0], {"item": "Pen", "price": 1.5}]
    assert json.dumps(output(page, served)) == json.dumps(ORDER | {"paid": True, "lines": lines})

    start(page, "order")
    press(page, "Reject…")
    page.keyboard.type("Too dear")
    page.keyboard.press("Control+Enter")
    assert output(page, served)["reason"] == "Too dear"


def test_an_answer_that_comes_second_is_told_so_and_keeps_its_words(page, served):
    start(page, "order")
    press(page, "Reject…")
    page.keyboard.type("My words")
    assert served.ask({}, "POST", f"/workflow/approve/{run_id(page)}")[0] == 200
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("decided somewhere else first")
    assert (output(page, served), page.get_by_label("Reason").input_value()) == (ORDER, "My words")
    press(page, "Dismiss")
    expect(page.locator(".request")).to_have_count(0)


def test_questions_and_tools_of_other_callers_are_found_and_decided(page, served, model):
    def script(body):
        last, tool = body["messages"][-1], body["tools"][0]["function"]
        calls = [(tool["name"], dict.fromkeys(tool["parameters"]["properties"], "1 + 1"))]
        return f"It is {last['content']}" if last["role"] == "tool" else Say(calls=calls)

    model.script = script
    for job in ("form", "tool"):
        served.run({"job": job})
    page.reload()
    expect(page).to_have_title(f"(2) {MARKUP}")
    page.get_by_role("link", name="2 waiting").click()
    page.get_by_label("Guests").fill("many")
    press(page, "Send")
    expect(page.get_by_label("Guests")).to_have_accessible_description(re.compile("Enter a number"))
    look(page, "question")
    page.get_by_label("Guests").fill("3")
    press(page, "Send")
    assert output(page, served) == {"guests": 3, "vegan": None}
    page.get_by_role("link", name="May it use").click()
    press(page, "Edit…")
    page.locator(".request textarea").fill("6 * 7")
    look(page, "tool")
    press(page, "Approve as edited")
    assert output(page, served).endswith("\n42")


def test_a_run_is_retried_and_cancelled(page, served, model):
    model.script = lambda _: Status(400, "No luck")
    start(page, "flaky")
    expect(page.get_by_role("region", name="The run").locator(".danger.box:visible")).to_contain_text(
        "No luck"
    )
    expect(card(page, "flaky")).to_contain_text("Failed")
    page.wait_for_function(IS_IN_THE_PICTURE, arg=card(page, "flaky").element_handle())
    look(page, "failed")
    model.script = lambda _: Say("One two three", hold=threading.Event())
    press(page, "Retry this run")
    expect(page.locator(".steps")).to_contain_text("One t")
    recent = page.locator("#runs li").first
    recent.get_by_role("button", name="Cancel").click()
    expect(page.locator("#run-state")).to_have_text("Cancelled")
    model.script = lambda _: "Luck"
    recent.get_by_role("button", name="Retry").click()
    assert output(page, served) == "Luck"
    page.go_back()
    expect(page.locator("#run-state")).to_have_text("Cancelled")
    page.goto(f"{served.url}/#run=gone")
    expect(page.get_by_role("alert")).to_contain_text("no such run")


def test_an_answer_in_markdown_is_set_and_saved_as_it_was_written(page, model):
    plain = "2*3*4, a * b * c, *.txt or *.md, a_b_c, [x](https://example.org) ![y](y.png)"
    parts = {
        "## Verdict": "<h4>Verdict</h4>",
        "**Good** and *cheap*:\n`a**b**`": "<p><b>Good</b> and <i>cheap</i>:\n<code>a**b**</code></p>",
        plain: f"<p>{plain}</p>",
        "3. a\n   - b\n\n7. c": (
            '<ol><li value="3"><p>a</p><ul><li><p>b</p></li></ul></li><li value="7"><p>c</p></li></ol>'
        ),
        "> <img>": "<blockquote><p>&lt;img&gt;</p></blockquote>",
        "---": "<hr>",
        "| A | B |\n|--|-:|\n| 1 \\| 2 | |": (
            "<div><table><thead><tr><th>A</th><th>B</th></tr></thead>"
            "<tbody><tr><td>1 | 2</td><td></td></tr></tbody></table></div>"
        ),
        "```sh\n# open\n\n- end": "<pre># open\n\n- end</pre>",
    }
    model.script = lambda _: "\n\n".join(parts)
    start(page, "flaky")
    shown = page.locator("#answer .prose").inner_html()
    assert re.sub(r' (class|dir|tabindex|role|aria-label)="[^"]*"', "", shown) == "".join(parts.values())
    look(page, "markdown")
    with page.expect_download() as saved:
        press(page, "Save the answer")
    assert saved.value.path().read_bytes().decode() == "\n\n".join(parts)


def test_a_map_of_a_thousand_items_keeps_the_page_small(page):
    start(page, "many")
    expect(page.locator("#answer li")).to_have_count(50)
    page.get_by_label("Team on show").select_option("One")
    expect(card(page, "double")).to_contain_text("Done · 1,000×")
    expect(page.locator(".steps > li").last).to_contain_text("item 1,000")
    assert page.locator("body *").count() < 2000
    look(page, "map")
    press(page, "Show earlier steps (970 left)")
    expect(page.locator(".steps > li")).to_have_count(231)


def test_a_run_is_followed_by_keyboard_through_a_reload_and_a_restart(browser, server, tmp_path):
    held = threading.Event()
    server.script = lambda body: Say(
        f"{system(body)}: {user(body)}", hold=held if system(body) == "For" else None
    )
    with serving(tmp_path, two_views(server)) as first, visit(browser, first) as page:
        expect(page.get_by_label("Your request")).to_be_visible()
        assert page.url == f"{first.url}/"
        expect(page.locator("#go")).to_be_in_viewport()
        while not page.get_by_label("Your request").evaluate("box => box === document.activeElement"):
            page.keyboard.press("Tab")
        page.keyboard.type("Shorter weeks")
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        writing = page.locator('.steps [data-state="running"] .gist')
        expect(writing).to_have_text(["For: S"])
        page.reload()
        expect(writing).to_have_text(["For: S"])
        expect(card(page, "pro")).to_contain_text("Working")
        look(page, "working")

        first.process.kill()
        first.process.communicate()
        expect(page.get_by_text("This page keeps trying")).to_be_visible()
        look(page, "offline")
        held.set()
        with serving(
            tmp_path, two_views(server), "--port", first.address.partition(":")[2], token=""
        ) as second:
            expect(page.get_by_label("Token")).to_be_focused()
            page.keyboard.type(f"{second.token}\n")
            expect(page.locator("#news")).to_contain_text("Waiting for a person")
            page.get_by_role("button", name="Approve").press("Enter")
            expect(page.locator("#answer")).to_have_text("For: Shorter weeks / Against: Shorter weeks")
            expect(page.locator("#run-title")).to_be_focused()
            page.get_by_text("Log", exact=True).press("Enter")
            expect(page.locator(".log li").filter(has_text="Run started")).to_have_count(1)
            assert len(server.requests) == 3
