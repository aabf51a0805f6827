import dataclasses
import datetime
import json
import pickle
import threading
from pathlib import Path

import pytest

import studio
from studio import bundled
from studio.runtime import grants
from studio.runtime.history import list_runs
from tests.support.model_server import Say, Status
from tests.support.teams import agent, node, project, studio_json, team, template, two_views, written

ECHO = project(team({"say": template("{{ input }}")}, "ask > say > answer"))
FORM = node("ask", answer="form", fields=[{"name": "day", "type": "date", "required": True}])


def loaded(folder, data, **options):
    return studio.load(written(folder, data), **options)


def with_fields(*fields):
    data = project(team({}, "ask > answer"))
    data["teams"]["main"]["nodes"]["ask"] = node("input", fields=list(fields))
    return data


def refusal(call, *arguments, **options):
    with pytest.raises(studio.StudioError) as caught:
        call(*arguments, **options)
    return caught.value.code


def recorded(runnable, *moments):
    heard = []
    for moment in moments:
        runnable.on(moment, lambda news, moment=moment: heard.append((moment, news)))
    return heard


def test_a_result_is_the_terminals_object_and_the_terminal_can_go_on_with_it(tmp_path, server):
    waiting = loaded(tmp_path, two_views(server)).run("q")
    assert [(one.kind, one.node, one.value) for one in waiting.waiting] == [
        ("approval", "check", "For(q) / Against(q)")
    ]
    assert refusal(waiting.raise_for_status) == "waiting"
    printed = studio_json("approve", waiting.run_id)
    result = studio.open_run(waiting.run_id)
    assert result.raise_for_status().to_dict() == printed
    assert {one.name for one in dataclasses.fields(result) if one.name[0] != "_"} == printed.keys()
    assert (result.input, result.usage) == ("q", {"input_tokens": 20, "output_tokens": 10})
    assert [(step.key, step.input, step.output) for step in result.steps[1:3]] == [
        ("pro", "q", "For(q)"),
        ("con", "q", "Against(q)"),
    ]
    assert waiting.steps[-1].state == "waiting"


def test_a_run_of_the_terminal_is_answered_here_and_an_old_result_approves_nothing_else(tmp_path):
    nodes = {"first": node("approval"), "second": node("approval")}
    file = written(tmp_path, project(team(nodes, "ask > first > second > answer")))
    first = studio.open_run(studio_json("run", file, "--input", "q", code=3)["run_id"])
    assert refusal(first.answer, "yes") == "usage"
    assert refusal(first.approve, id="other") == "nothing_waiting"
    second = pickle.loads(pickle.dumps(first.approve("edited")))
    assert refusal(first.approve) == "nothing_waiting"
    assert second.approve().output == "edited"


def test_an_edit_keeps_its_type_and_a_question_takes_python_values(tmp_path):
    check = loaded(tmp_path, project(team({"check": node("approval")}, "ask > check > answer")))
    assert check.run({"total": 1}).approve({"total": 2}).output == {"total": 2}
    assert check.run({"total": 1}).approve("12").output == "12"
    form = loaded(tmp_path, project(team({"when": FORM}, "ask > when > answer", "when.declined > answer")))
    waiting = form.run("q")
    assert (refusal(waiting.approve), refusal(waiting.answer, {"day": "soon"})) == ("usage", "bad_field")
    assert waiting.answer(datetime.date(2030, 1, 31)).output == {"day": "2030-01-31"}
    assert form.run("q").reject("No time").output == {"value": "q", "reason": "No time"}


def test_a_callback_decides_each_request_once_and_may_leave_one(tmp_path):
    nodes = {"a": node("approval"), "b": node("approval"), "when": FORM}
    edges = ("ask > a > answer", "ask > b > answer", "ask > when > answer")
    asked = []

    async def decide(request):
        asked.append(request.node)
        return {"a": True, "b": None, "when": studio.Decision(value={"day": "2030-01-31"})}[request.node]

    result = loaded(tmp_path, project(team(nodes, *edges))).run("q", decide=decide)
    assert (sorted(asked), [one.node for one in result.waiting]) == (["a", "b", "when"], ["b"])
    assert result.approve().output == ["q", "q", {"day": "2030-01-31"}]


@pytest.mark.parametrize(
    ("decide", "raised"),
    [(lambda _: "no", studio.StudioError), (lambda _: 1 / 0, ZeroDivisionError), (exit, SystemExit)],
)
def test_a_callback_that_goes_wrong_approves_nothing_and_leaves_the_run_waiting(
    tmp_path, home, decide, raised
):
    with pytest.raises(raised) as caught:
        loaded(tmp_path, two_views()).run("q", decide=decide)
    [run] = list_runs(home)
    assert run.run_id in caught.value.__notes__[0]
    assert studio.open_run(run.run_id).cancel().status == "cancelled"


def test_a_decision_that_comes_after_anothers_is_told_so(tmp_path):
    def slow(request):
        studio.open_run(request.run_id).reject()
        return True

    result = loaded(tmp_path, two_views()).run("q", decide=slow)
    assert result.output is None
    assert "came too late" in result.warnings[-1]


def test_hooks_hear_of_every_quick_step_once_and_in_order_across_a_wait(tmp_path):
    names = [f"n{number}" for number in range(60)]
    nodes = {name: template("{{ input }}.") for name in names} | {
        "check": node("approval"),
        "no": template(""),
    }
    chain = " > ".join(["ask", *names, "check", "answer"])
    runnable = loaded(tmp_path, project(team(nodes, chain, "check.rejected > no")))
    heard = recorded(runnable, "run_start", "step_start", "step_end", "waiting", "error", "run_end")
    runnable.run("q").resume().approve().resume()

    def both(name):
        return [("step_start", name, "running"), ("step_end", name, "done")]

    assert [
        (moment, getattr(news, "node", None), getattr(news, "state", None) or getattr(news, "status", None))
        for moment, news in heard
    ] == [
        ("run_start", None, "running"),
        *(moment for name in ["ask", *names] for moment in both(name)),
        ("step_start", "check", "running"),
        ("waiting", "check", None),
        ("step_end", "check", "done"),
        *both("answer"),
        ("step_end", "no", "skipped"),
        ("run_end", None, "completed"),
    ]
    assert (heard[0][1].input, heard[4][1].output) == ("q", "q.")


def test_a_hook_that_raises_is_logged_and_loses_nothing(tmp_path, caplog):
    runnable = loaded(tmp_path, ECHO)

    @runnable.on("step_end")
    def broken(step):
        raise KeyError(step.key)

    heard = recorded(runnable, "step_end")
    result = runnable.run("q")
    assert (result.output, len(heard), len(caplog.records)) == ("q", 3, 3)
    assert result.warnings == ["The hook broken for 'step_end' raised KeyError. The run went on."]
    runnable.off("step_end", broken)
    assert runnable.run("q").warnings == []
    assert refusal(runnable.on, "step_ended", print) == refusal(runnable.off, "step_end", broken) == "usage"


def test_a_nested_failure_is_told_once_and_a_retry_repeats_only_what_failed(tmp_path, server):
    inner = team({"late": agent("Late")}, "ask > late > answer")
    main = team({"early": agent("Early"), "sub": node("team", team="inner")}, "ask > early > sub > answer")
    runnable = loaded(tmp_path, project(main, server, inner=inner))
    heard = recorded(runnable, "error")
    answers = ["first", Status(400, "no"), "second"]
    server.script = lambda body: answers.pop(0)
    failed = runnable.run("q")
    assert (failed.status, failed.error.node, heard) == ("failed", "late", [("error", failed.error)])
    retried = failed.retry()
    assert (retried.output, len(server.requests)) == ("second", 3)
    assert retried.run_id != failed.run_id


def test_a_functions_own_exception_is_the_cause():
    result = studio.Function(lambda text: int(text)).run("many")
    with pytest.raises(studio.StudioError) as caught:
        result.raise_for_status()
    assert isinstance(caught.value.__cause__, ValueError)
    assert pickle.loads(pickle.dumps(result)).error == result.error


def test_a_run_with_a_lambda_waits_for_its_team_and_goes_to_no_worker():
    def build():
        return studio.Pipeline(studio.Approval(), lambda text: text.upper())

    run_id = build().run("q").run_id
    assert refusal(studio.open_run(run_id).approve) == "function_not_found"
    assert studio.open_run(run_id, build()).approve().output == "Q"
    assert refusal(build().run, "q", on="temporal://127.0.0.1:9") == "no_module_name"


def test_a_stream_is_live_and_has_each_piece_inside_its_step(tmp_path, server):
    hold = threading.Event()
    server.script = lambda body: Say("abcdef", hold=hold)
    told = []
    for event in loaded(tmp_path, project(team({"say": agent()}, "ask > say > answer"), server)).stream("q"):
        match event:
            case studio.Text(text):
                hold.set()
                told.append(text)
            case studio.Step("say", state):
                told.append(state)
            case studio.Log(step=None) | studio.Result():
                told.append(getattr(event, "text", None) or event.output)
    assert told == ["Run started", "running", "ab", "cd", "ef", "done", "Run completed", "abcdef"]


def test_leaving_a_stream_cancels_its_run(tmp_path, server):
    server.script = lambda body: Say("abcdef", hold=threading.Event())
    runnable = loaded(tmp_path, project(team({"say": agent()}, "ask > say > answer"), server))
    heard = recorded(runnable, "run_end")
    for event in runnable.stream("q"):
        if isinstance(event, studio.Text):
            break
    assert [result.status for _, result in heard] == ["cancelled"]
    server.hung_up.wait()


def test_a_chat_remembers_also_after_a_retry_and_in_a_new_chat(tmp_path, server):
    runnable = loaded(tmp_path, project(team({"say": agent("A")}, "ask > say > answer"), server))
    answers = ["1", Status(400, "no"), "2", "3", "4"]
    server.script = lambda body: answers.pop(0)

    def last_said():
        return [message["content"] for message in server.requests[-1]["messages"][1:]]

    chat = runnable.chat()
    chat.send("one")
    chat.send("two").retry()
    assert list(runnable.chat(after=chat.run_id).stream("three"))[-1].output == "3"
    assert last_said() == ["one", "1", "two", "2", "three"]
    runnable.chat(after=chat.run_id, memory=False).send("four")
    assert last_said() == ["four"]


def test_a_chat_takes_no_turn_while_the_last_one_waits(tmp_path):
    chat = loaded(tmp_path, two_views()).chat()
    waiting = chat.send("one")
    assert refusal(chat.send, "two") == "not_ended"
    waiting.approve()
    assert chat.send("two").status == "waiting"


def test_input_is_text_json_a_record_or_a_document(tmp_path):
    @dataclasses.dataclass
    class Order:
        count: int
        notes: Path

    notes = tmp_path / "notes.txt"
    notes.write_bytes("Grüße".encode("utf-16"))
    echo = loaded(tmp_path, ECHO)
    assert [echo.run(value).output for value in (notes, str(notes), [1, None])] == [
        "Grüße",
        str(notes),
        [1, None],
    ]
    assert echo.run("Read it", attach=notes).output == "Read it\n\nAttached file: notes.txt\n\nGrüße"
    form = loaded(
        tmp_path, with_fields({"name": "count", "type": "number"}, {"name": "notes", "type": "file"})
    )
    for value, count in [(Order(2, notes), 2), ({"Count": "3", "notes": notes}, 3), (notes, None)]:
        record = form.run(value).output
        assert (record["count"], record["notes"]["text"]) == (count, "Grüße")


def test_bad_input_starts_no_run_and_text_opens_no_file(tmp_path, home):
    deep = []
    for _ in range(100):
        deep = [deep]
    echo = loaded(tmp_path, ECHO)
    assert {refusal(echo.run, value) for value in (object(), float("nan"), deep, 2**64)} == {"bad_input"}
    assert refusal(echo.run, tmp_path / "absent.txt") == "file_missing"
    form = loaded(tmp_path, with_fields({"name": "notes", "type": "file"}))
    assert {refusal(form.run, value) for value in (__file__, {"notes": __file__}, {"note": ""})} == {
        "bad_field"
    }
    assert list_runs(home) == []


def test_a_loaded_project_runs_only_with_what_was_granted(tmp_path, home):
    data = project(team({"say": agent(extensions=["notes"])}, "ask > say > answer"))
    data["extensions"] = {"notes": {"kind": "memory", "settings": {"notes": True}}}
    file = written(tmp_path, data)
    with pytest.raises(studio.StudioError, match=r"(?s)lasting notes.*trust=True"):
        studio.load(file).run("q")
    assert studio.load(file, trust=True).run("q").status == "completed"
    assert refusal(studio.load(file).run, "q") == "not_trusted"
    grants.remember(home, file, grants.wanted_by(studio.load(file)._assembled().project))
    assert studio.load(file).run("q").status == "completed"


def test_the_built_in_model_is_not_fetched_and_other_models_are_not_saved(tmp_path, server):
    file = bundled.EXAMPLES / "two-views.json"
    assert refusal(studio.load(file).run, "q") == "model_missing"
    assert refusal(studio.load, file, team="mian") == "unknown_team"
    assert studio.load(file, rehearse=True).run("q").rehearsal
    other = studio.load(file, models=f"openai-compatible:mine@{server.url}")
    other.run("q")
    assert [body["model"] for body in server.requests] == ["mine", "mine"]
    other.save(tmp_path / "copy.json")
    assert (tmp_path / "copy.json").read_bytes() == file.read_bytes()


def test_a_broken_project_loads_and_is_checked_but_does_not_run(tmp_path):
    broken = loaded(tmp_path, project(team({}, "ask > nowhere > answer")))
    errors = [problem for problem in broken.check() if problem.severity == "error"]
    assert refusal(broken.run) == errors[0].code


def test_a_project_that_is_saved_elsewhere_still_finds_its_code_and_files(tmp_path):
    (tmp_path / "loud.py").write_text("def shout(text): return text.upper()")
    data = project(team({"say": node("function", target="loud:shout")}, "ask > say > answer"))
    data["extensions"] = {"docs": {"kind": "knowledge", "settings": {"paths": ["docs", "~/more"]}}}
    (tmp_path / "out").mkdir()
    loaded(tmp_path, data).save(copy := tmp_path / "out" / "copy.json")
    assert json.loads(copy.read_bytes())["extensions"]["docs"]["settings"]["paths"] == ["../docs", "~/more"]
    assert studio.load(copy, trust=True).run("a").output == "A"
