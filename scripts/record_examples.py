"""Writes the cases of scripts/example_cases into projects/, each with a recording of a real run.

python -m scripts.record_examples [EXAMPLE ...]
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from scripts.example_cases import EXAMPLES
from scripts.example_cases.stage import equip, outcomes_of, scripted
from studio import bundled
from studio.project.edits import changed
from studio.project.file import load, save
from studio.project.format import Case, Project
from studio.runtime.bench.coverage import uncovered
from studio.runtime.bench.making import recorded
from studio.runtime.bench.recording import Recording
from studio.runtime.home import Home
from studio.runtime.runs import Runtime
from studio.values import Json
from tests.support.model_server import ModelServer

_OF_THE_DAY = {
    r"<\d+\.\d+\.\d+@example\.com>": "<sent@example.com>",
    r'"date":"\w{3}, \d\d \w{3} \d{4} [^"]+"': '"date":"Mon, 09 Mar 2026 12:00:00 +0000"',
    r" \d{4}-\d\d-\d\d \d\d\.\d\d\.\d\d[^.]*\.xlsx": " 2026-03-09 12.00.00.xlsx",
}
"""A sent mail's id and date, and the name of a workbook's backup, with what stands in for each."""


def with_recordings(runtime: Runtime, name: str, scratch: Path) -> Project:
    project, example, cases = load(bundled.EXAMPLES / f"{name}.json"), EXAMPLES[name], {}
    with ModelServer(example.answer) as server:
        for number, (title, case) in enumerate(example.cases.items()):
            # Changes are carried out, so that later steps read what earlier ones wrote.
            file = scratch / f"{name}-{number}" / f"{name}.json"
            shutil.copytree(bundled.EXAMPLES / "samples", file.parent / "samples")
            [outcome] = outcomes_of(
                runtime, {title: case}, scripted(project, server), file, allow_changes=True
            )
            if outcome.state != "passed" or not outcome.run_id:
                sys.exit(f"{name}: '{title}' did not pass. {outcome.why}")
            new = _timeless(recorded(case, runtime.open(outcome.run_id), runtime.home, outcome.rulings))
            old = project.tests.get(title, case)
            cases[title] = changed(new, recording=old.recording) if _gist(old) == _gist(new) else new
    return changed(project, tests=cases)


def _timeless(case: Case) -> Case:
    text = Recording.read(case.recording or {}).model_dump_json()
    for pattern, instead in _OF_THE_DAY.items():
        text = re.sub(pattern, instead, text)
    return changed(case, recording=Recording.model_validate_json(text).stored())


def _gist(case: Case) -> Json:
    """A recording without its times and the order that follows from them, which differ in each run."""
    if case.recording is None:
        return None
    # Of two mails with one subject, whichever is filed second gets a number.
    text = re.sub(r" \(?\d\)?\.eml", ".eml", Recording.read(case.recording).model_dump_json())
    whole = Recording.model_validate_json(text).model_dump(
        exclude={"seconds": True, "effects": {"__all__": {"at"}}}
    )
    return whole | {"effects": sorted(whole["effects"], key=lambda one: one["step"])}


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in EXAMPLES]:
        sys.exit(f"There is no example '{unknown[0]}'. Choose from: {', '.join(EXAMPLES)}.")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        home = Home(scratch / "home")
        os.environ.update(equip(home, scratch / "programs"), STUDIO_HOME=str(home.folder))
        with Runtime(home) as runtime:
            for name in dict.fromkeys(names or EXAMPLES):
                project = with_recordings(runtime, name, scratch)
                replays = outcomes_of(runtime, project.tests, project, scratch / "alone.json", recorded=True)
                if failed := next((one for one in replays if one.state != "passed"), None):
                    sys.exit(f"{name}: '{failed.case}' does not replay. {failed.why}")
                save(project, bundled.EXAMPLES / f"{name}.json")
                print(f"{name}: {uncovered(replays, project, project).in_words}")


if __name__ == "__main__":
    main(sys.argv[1:])
