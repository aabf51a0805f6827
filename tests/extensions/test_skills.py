"""Skills through the real runtime, and SKILL.md as people save it."""

import sys

import psutil
import pytest

from studio.extensions.skills.shelf import Shelf
from studio.project.wants import Want
from studio.runtime.job import Job
from studio.runtime.trial import Trial
from tests.support import samples
from tests.support.one_step import errors_in, output
from tests.support.teams import decided, outcome, parsed, start, system
from tests.support.tool_use import calling, equipped, extension

NOTES = "---\nname: notes\ndescription: Takes notes in a café.\n---\n\nBe brief.\n\n---\nEnd\n"


def skill(folder, text=NOTES, file="SKILL.md", **files):
    folder.mkdir(parents=True)
    (folder / file).write_bytes(text if isinstance(text, bytes) else text.encode())
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content)
    return folder


def skilled(server, folder, **settings):
    return equipped(server, know=extension("skills", paths=[str(folder)], **settings))


def only(folder):
    shelf = Shelf([folder])
    [found] = shelf.skills.values()
    return found, " ".join(shelf.problems)


def test_a_skill_is_disclosed_step_by_step(runtime, server, tmp_path):
    folder = skill(tmp_path / "all" / "notes", **{"scripts/go.py": "print(1)", ".env": "KEY=1"})
    samples.word(folder / "style.docx", "No jargon.")
    skill(tmp_path / "all" / "more" / "zoo", NOTES.replace("notes", "zoo"))
    server.script = calling(
        [("load_skill", {"skill": "Notes"})],
        [("read_skill_file", {"skill": "notes", "path": path}) for path in ("style.docx", r"scripts\go.py")],
    )
    summary = outcome(runtime, skilled(server, tmp_path / "all"))
    assert output(summary) == (
        "Be brief.\n\n---\nEnd\n\n"
        "Files of this skill (read them with read_skill_file; none can be run here):\n"
        "- style.docx\n- scripts/go.py | No jargon. | print(1)"
    )
    first = server.requests[0]
    assert system(first).endswith("them.\n- notes: Takes notes in a café.\n- zoo: Takes zoo in a café.")
    assert [tool["function"]["name"] for tool in first["tools"]] == ["load_skill", "read_skill_file"]
    assert summary["warnings"] == []


def test_nothing_outside_a_skill_can_be_read(runtime, server, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("swordfish")
    folder = skill(tmp_path / "notes", **{".env": "swordfish"})
    (folder / "link.txt").symlink_to(secret)
    paths = ("../secret.txt", str(secret), "link.txt", ".env", "absent.md", "")
    reads = [("read_skill_file", {"skill": "notes", "path": path}) for path in paths]
    server.script = calling([*reads, ("load_skill", {"skill": "note"})])
    results = output(outcome(runtime, skilled(server, folder))).split(" | ")
    assert [result[:7] for result in results] == ["Error: "] * 7
    assert results[-1] == "Error: There is no skill 'note'. Did you mean 'notes'?"


@pytest.mark.parametrize(
    "saved",
    [
        NOTES.encode("utf-8-sig"),
        NOTES.encode("utf-16"),
        NOTES.encode("cp1252"),
        NOTES.replace("\n", "\r\n"),
        f"```markdown\n{NOTES}```\n",
        "\n" + NOTES.replace("---\nn", "--- \nn"),
        NOTES.replace("Takes notes in", ">\n  Takes notes\n  in"),
        NOTES.replace("name: notes", "name: 'notes' # short\nlicense: MIT\nmetadata:\n  version: 1"),
    ],
)
def test_however_it_is_saved_it_reads_the_same(tmp_path, saved):
    found, problems = only(skill(tmp_path / "notes", saved))
    assert (found.name, found.description, found.body, problems) == (
        *("notes", "Takes notes in a café.", "Be brief.\n\n---\nEnd", ""),
    )


@pytest.mark.parametrize(
    ("header", "name", "description", "warning"),
    [
        ("name: notes\ndescription: Use when: asked\n  or told", "notes", "Use when: asked or told", "YAML"),
        ('name: notes\ndescription: "Big" notes', "notes", '"Big" notes', "not valid YAML"),
        ("name:\xa0notes\ndescription:\xa0x", "notes", "x", "not valid YAML"),
        ("name:notes\ndescription:\tx", "notes", "x", "not valid YAML"),
        ("name: notes\ndescription: [Draft]\nversion: 2", "notes", "[Draft]", "'version' had no effect"),
        ("name: memo\ndescription: no", "memo", "no", "its folder 'notes' should have the same name"),
        ("name: My Notes\ndescription: 1.10", "My Notes", "1.10", "only small letters"),
        ("Description: x", "notes", "x", "should be written 'description'; it has no name"),
        ("name: notes\ndescription: See issue #4", "notes", "See issue", "ends at the #"),
        pytest.param(f"name: notes\ndescription: {'x' * 1025}", "notes", "x" * 1025, "1,024", id="long"),
    ],
)
def test_what_breaks_the_specification_loads_with_a_warning(tmp_path, header, name, description, warning):
    found, problems = only(skill(tmp_path / "notes", f"---\n{header}\n---\nBody"))
    assert (found.name, found.description) == (name, description)
    assert warning in problems


def test_a_file_in_other_capitals_a_link_and_the_file_itself_are_found(tmp_path):
    folder = skill(tmp_path / "store" / "notes", file="skill.md")
    (home := tmp_path / "home" / ".agents" / "skills").mkdir(parents=True)
    (home / "notes").symlink_to(folder)
    (home / "loop").symlink_to(home)
    for chosen in (tmp_path / "home", folder / "skill.md"):
        assert (
            only(chosen)[1]
            == "The skill 'notes' was loaded, but its file skill.md should be called SKILL.md."
        )


def test_aliases_are_not_expanded_and_tags_not_obeyed(tmp_path):
    levels = "".join(f"  a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(60))
    tagged = f"license: !!python/object/apply:os.mkdir ['{tmp_path / 'made'}']"
    text = f"---\nname: notes\nmetadata:\n  a0: &a0 x\n{levels}description: *a60\n{tagged}\n---\n"
    assert only(skill(tmp_path / "notes", text))[0].description == "&a60 [*a59, *a59, *a59]"
    assert not (tmp_path / "made").exists()


def test_each_broken_skill_is_named_and_the_rest_go_on(runtime, server, tmp_path):
    broken = {
        "bare": ("# Only text", "does not begin with a name and a description"),
        "binary": (b"\x00\x01\x02\xff" * 9, "is not text"),
        "deep": (f"---\nmetadata: {'[' * 900}\n---\n", "cannot be understood"),
        "empty": ("---\nname: empty\ndescription:\n---\n", "has no description"),
        "twin": (NOTES, "has the name 'notes'"),
        "wrong": ("---\nname: a\nstray words\ndescription: b\n---\n", "cannot be understood at line 4"),
    }
    skill(tmp_path / "all" / "notes")
    for name, (text, _) in broken.items():
        skill(tmp_path / "all" / name, text)
    data = skilled(server, tmp_path / "all")
    job = Job.checked(parsed(data))
    listed = Trial(runtime, job.project, "know", None, job.wants).act("list").result()
    assert listed["skills"] == [{"name": "notes", "description": "Takes notes in a café."}]
    for problem, (name, (_, why)) in zip(listed["problems"], broken.items(), strict=True):
        assert problem.startswith(f"A skill was left out: {tmp_path / 'all' / name / 'SKILL.md'} {why}")
    summary = outcome(runtime, data)
    assert (summary["status"], summary["warnings"]) == ("completed", [" ".join(listed["problems"])])


def test_no_skills_are_explained(server, tmp_path):
    assert "has no skills. Add a folder" in errors_in(equipped(server, know=extension("skills")))[0]
    assert Shelf([tmp_path, tmp_path / "gone"]).problems == [
        f"{tmp_path} holds no skill. Choose a folder with a SKILL.md in it.",
        f"{tmp_path / 'gone'} is not a folder of skills. Choose another.",
    ]


def script_call(path, *arguments):
    return ("run_skill_script", {"skill": "notes", "path": path, "arguments": list(arguments)})


def test_a_script_runs_only_if_allowed_trusted_and_approved(runtime, server, tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "swordfish")
    code = "import os, sys\nopen('ran', 'w')\nprint(sys.argv[1:], os.environ.get('SOME_API_KEY'))"
    folder = skill(tmp_path / "notes", **{"go.py": code})
    server.script = calling([script_call("go.py", "é; $HOME", "*")])
    assert "there is no tool called 'run_skill_script'" in output(outcome(runtime, skilled(server, folder)))
    data = skilled(server, folder, run_scripts=True)
    assert Want("command", f"any script of the skills in {folder}") in Job.checked(parsed(data)).wants
    assert (outcome(runtime, data)["status"], (folder / "ran").exists()) == ("waiting", False)
    assert output(decided(start(runtime, data), {"approved": True})) == "['é; $HOME', '*'] None"
    assert (folder / "ran").exists()


LEAVERS = {
    "leave.sh": "sleep 600 &\necho $!",
    "leave.py": "import subprocess, sys\n"
    "print(subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)']).pid)",
}


def test_a_script_that_fails_or_floods_is_explained_and_leaves_no_process(runtime, server, tmp_path):
    # The numbers that Git's bash gives its processes are not Windows'.
    leaver = "leave.py" if sys.platform == "win32" else "leave.sh"
    scripts = {
        leaver: LEAVERS[leaver],
        "fail.py": "raise SystemExit('No such page')",
        "flood.py": "while True: print('x' * 9999)",
        "notes.txt": "Text",
    }
    folder = skill(tmp_path / "notes", **scripts)
    server.script = calling([script_call(name) for name in scripts])
    summary = outcome(runtime, skilled(server, folder, run_scripts=True, approval="never"))
    left, *errors = output(summary).split(" | ")
    assert not psutil.pid_exists(int(left))
    assert errors == [
        "Error: fail.py failed with exit code 1. It printed:\nNo such page",
        "Error: flood.py printed more than 1 MB. Have it print less.",
        "Error: notes.txt cannot be run. Only .py, .sh and .js scripts can.",
    ]


def test_a_script_is_stopped_at_its_time_limit(runtime, server, tmp_path):
    folder = skill(tmp_path / "notes", **{"wait.py": "import threading\nthreading.Event().wait()"})
    server.script = calling([script_call("wait.py")])
    summary = outcome(runtime, skilled(server, folder, run_scripts=True, approval="never", timeout=0.5))
    assert output(summary) == "Error: wait.py was stopped, because it ran for more than 0.5 s."
    assert [
        one
        for one in psutil.process_iter(["cmdline"])
        if str(folder / "wait.py") in (one.info["cmdline"] or ())
    ] == []
