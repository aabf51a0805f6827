"""Has a child process run the cases, and starts another after each that a case has killed."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

OWN_FAULT = 70
"""The child's exit code if it could not make a case."""
TARGETS = {
    # Its module, what makes a case, what is fed it, its cases for each of `count`, and their first argument.
    "project": ("projects", "a_project", "open_project", 2),
    "settings": ("projects", "some_settings", "open_project", 2),
    "wiring": ("projects", "some_wiring", "run_wiring", 2),
    "plan": ("projects", "a_plan", "run_plan", 15),
    "cases": ("projects", "a_case", "replay_case", 1),
    "journal": ("journals", "a_journal", "play", 3),
    "condition": ("language", "a_condition", "judge", 20),
    "template": ("language", "a_template", "render", 30),
    "chat": ("streams", "a_stream", "hear", 5, "openai-compatible"),
    "responses": ("streams", "a_stream", "hear", 5, "openai"),
    "messages": ("streams", "a_stream", "hear", 5, "anthropic"),
    "models": ("streams", "a_list", "read_list", 1),
    "a2a": ("streams", "an_agent", "talk", 5),
    "skill": ("texts", "a_skill", "shelve", 5),
    "import": ("texts", "a_definition", "bring_in", 3),
    "bundle": ("texts", "a_bundle", "open_bundle", 3),
    "schedule": ("texts", "a_schedule", "schedule", 2),
    "mcp": ("texts", "some_servers", "paste", 4),
    "value": ("texts", "a_value", "read_value", 15),
    "settings-file": ("texts", "a_settings_file", "read_settings", 3),
    "case-table": ("texts", "a_table_of_cases", "add_cases", 2),
    "document": ("texts", "a_document", "read_document", 4),
}


def campaign(work, seed, folder, seconds=60, child=("-m", f"{__package__}.child")):
    """`work` has each target's first case and the one after its last. A case may work `seconds`."""
    work, cases = dict(work), []
    (folder / "faults").mkdir(parents=True, exist_ok=True)
    own = {"STUDIO_HOME": str(folder / "home"), "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
    while work := {name: span for name, span in work.items() if span[0] < span[1]}:
        with (folder / "stderr").open("w+b") as said:
            done = subprocess.run(
                [sys.executable, *child, str(folder), str(seed), str(seconds), json.dumps(work)],
                cwd=Path(__file__).parents[3],
                env=os.environ | own | {"PYTHONHASHSEED": "0"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=said,
            )
        for case in map(json.loads, done.stdout.splitlines()):
            cases.append(case)
            work[case["target"]] = (case["number"] + 1, work[case["target"]][1])
        for name, (number, end) in work.items():
            if number < end:
                cases.append(_last_words(name, number, done.returncode, folder))
                work[name] = (number + 1, end)
                break
    return cases


def _last_words(name, number, code, folder):
    said = (folder / "stderr").read_text(errors="replace")
    if code == OWN_FAULT or not (folder / "input").exists():
        raise RuntimeError(f"The campaign itself failed at {name} {number}:\n{said[-2000:]}")
    shutil.copy(folder / "input", kept := folder / "faults" / f"{name}-{number}")
    kept.with_suffix(".log").write_text(said, "utf-8")
    is_hang = "Timeout (" in said or (os.name == "posix" and -code in (signal.SIGPROF, signal.SIGALRM))
    fault = "hang" if is_hang else f"crash with exit code {code}"
    return {"target": name, "number": number, "reached": [], "seconds": 0, "fault": fault}
