"""What a person sees in a real terminal emulator."""

import json
import re
import threading

import pytest

from studio.cli.screen import cut, width_of
from tests.cli.test_chat import remembering
from tests.support.model_server import Say, Status
from tests.support.systems import only_on
from tests.support.teams import agent, echo, node, project, team, template, two_views, until, user, written
from tests.support.terminal import ENDED, in_terminal

pytestmark = only_on("linux", "it starts tmux")
HOSTILE = "\x1b[2J\x1b]0;title\x07\x9b1A日本語 " * 3


def without_times(text):
    return re.sub(r"[\d.]+ m?s\b", "T", re.sub(r"[⠀-⣿]", "*", text)).splitlines()


def test_steps_are_redrawn_in_place_and_an_approval_is_asked_inline(tmp_path, server):
    go_on = threading.Event()
    server.script = lambda body: Say(HOSTILE * 3, hold=go_on) if "Against" in echo(body) else "yes"
    data = two_views(server)
    data["models"]["default"] |= {"input_price": 1000, "output_price": 1000}
    with in_terminal("run", written(tmp_path, data), "--input", "q", columns=60) as terminal:
        terminal.shows("✓ pro")
        terminal.shows("\\x07")
        lines = without_times(terminal.shows("15 tokens · $0.0150 · Ctrl-C cancels"))
        assert (len(lines), lines[1], lines[3][:9]) == (5, "✓ pro  T · 15 tokens  yes", "* con  T ")
        assert "\x1b[32m✓" in terminal.text(styles=True)
        terminal.tmux("resize-window", "-x", "40")
        terminal.shows("$0.0150 · Ctrl-C ca…")
        go_on.set()
        terminal.shows("[l]ater?")
        terminal.press("e", "Enter", "mine", "Enter")
        lines = without_times(terminal.shows(f"{ENDED}0]"))
        assert terminal.tmux("display", "-p", "#{pane_title}") != "title\n"
    assert (lines[0][:4], lines[-4:-1]) == ("Run ", ["Cost: $0.03", "", "mine"])
    assert [line for line in lines if line.startswith("*") or "Ctrl-C" in line] == []


def test_a_map_of_a_thousand_items_keeps_to_one_row(tmp_path, server):
    go_on = threading.Event()
    server.script = lambda body: Say("ok", hold=go_on) if user(body) == "999" else Status(400)
    nodes = {"each": node("map", team="one", max_items=1000), "count": template("{{ input | length }}")}
    asks = "input | int >= 995"
    one = team(
        {"a": agent()}, ("ask > a", {"when": asks}), "a > answer", ("ask > answer", {"when": f"not ({asks})"})
    )
    path = written(tmp_path, project(team(nodes, "ask > each > count > answer"), server, one=one))
    items = json.dumps([str(number) for number in range(1000)])
    (tmp_path / "items.txt").write_text(items)
    with in_terminal(
        "run", path, "--input-file", tmp_path / "items.txt", columns=200, NO_COLOR="1"
    ) as terminal:
        lines = without_times(terminal.shows("999 of 1,000  1 more problem"))
        assert (len(lines), "\x1b" in terminal.text(styles=True)) == (7, False)
        go_on.set()
        lines = without_times(terminal.shows(f"{ENDED}0]"))
    assert (len(lines), lines[5]) == (11, "✓ each  T · 1,000 items · 1 more problem")


@pytest.mark.parametrize("asked", [{"TERM": "dumb"}, {"STUDIO_PLAIN": "1"}])
def test_plain_lines_on_request(tmp_path, asked):
    path = written(tmp_path, project(team({"t": template("x")}, "ask > t > answer")))
    with in_terminal("run", path, "--input", "q", **asked) as terminal:
        assert "\n  t started\n  t finished: x\n" in terminal.shows(f"{ENDED}0]")


def test_a_chat_streams_edits_lines_and_stops_a_reply(tmp_path, server):
    holds = {"one": threading.Event(), "one more": threading.Event()}
    server.script = lambda body: Say(f"abc\x1b[Hghi {len(body['messages'])}", hold=holds.get(user(body)))
    with in_terminal("chat", written(tmp_path, remembering(server))) as terminal:
        terminal.shows("\n>")
        terminal.press("oe", "Left", "n", "Enter")
        assert terminal.shows("abc\\x1b").endswith("> one\nabc\\x1b")
        holds["one"].set()
        terminal.shows("2\n\n>")
        terminal.press("Up", " more", "Enter")
        terminal.shows("more\nabc")
        terminal.press("C-c")
        terminal.shows("Stopped.\n\n>")
        terminal.press("two\\", "Enter", "lines", "Enter")
        terminal.shows("4\n\n>")
        terminal.press("/new", "Enter", "anew", "Enter")
        terminal.shows("anew\nabc\\x1b[Hghi 2\n\n>")
        terminal.press("C-d")
        assert terminal.shows(f"{ENDED}0]").count("ghi") == 3
    assert [user(body) for body in server.requests] == ["one", "one more", "two\nlines", "anew"]


def test_a_chat_asks_inline_and_a_yes_that_was_typed_ahead_approves_nothing(tmp_path, server):
    go_on = threading.Event()
    server.script = lambda body: Say(echo(body), hold=go_on)
    with in_terminal("chat", written(tmp_path, two_views(server)), "--plain") as terminal:
        terminal.shows("\n>")
        terminal.press("x", "Enter")
        until(lambda: server.requests)
        terminal.press("yes", "Enter")
        terminal.shows("yes")
        go_on.set()
        terminal.shows("[l]ater?")
        terminal.press("e", "Enter")
        terminal.shows("instead:")
        terminal.press("mine", "Enter")
        terminal.shows("instead: mine\nmine\n\n>")
        terminal.press("y", "Enter")
        terminal.shows("Against(y)\n\n[a]pprove")
        terminal.press("l", "Enter")
        assert "To decide: studio approve" in terminal.shows(f"{ENDED}3]")


def test_wide_and_combining_letters_are_cut_by_their_cells():
    assert (width_of("日e\u0301"), cut("日本語", 6), cut("日本語x", 6)[:-1]) == (3, "日本語", "日本")
