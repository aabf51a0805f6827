"""Takes this computer's folders out of what is stored in a project, which may be passed on."""

import json
import os
import re
from pathlib import Path

from studio.runtime.home import Home
from studio.runtime.run import Run
from studio.values import Json


class Portable:
    def __init__(self, run: Run, home: Home) -> None:
        about = run.poll()["about"]
        file, answers = about["file"], about["test"].get("answers") if "test" in about else None
        places = {
            home.samples: "samples/office/",
            home.runs: "",
            home.folder: "STUDIO_HOME/",
            **({Path(file).parent: ""} if file else {}),
            Path(os.path.expanduser("~")): "~/",  # noqa: PTH111
        }
        # What the project or the case spells out will be in the requests of a replay too.
        spelt = run.job.snapshot[1].decode() + json.dumps([_typed(run.input), answers], ensure_ascii=False)
        self._instead: dict[str, str] = {}
        for folder, instead in places.items():
            text = f"{folder}{os.sep}"
            if len(folder.parts) > 1 and (escaped := json.dumps(text, ensure_ascii=False)[1:-1]) not in spelt:
                self._instead |= {text: instead, escaped: instead}
        longest_first = "|".join(map(re.escape, sorted(self._instead, key=len, reverse=True))) or "(?!)"
        # Not within an address or a longer path, as /data/ is in https://example.com/data/1.
        start = r"(?:(?<![\w.])|(?<=\\[nrt]))"
        self._pattern = re.compile(rf"{start}({longest_first})(?:\d{{8}}-[\w-]+[/\\]+(?=files[/\\]))?")

    def __call__(self, value: Json) -> Json:
        if isinstance(value, str):
            return self._pattern.sub(lambda found: self._instead[found[1]], value)
        if isinstance(value, dict):
            return {self(key): self(inner) for key, inner in value.items()}
        return list(map(self, value)) if isinstance(value, list) else value


def _typed(value: Json) -> Json:
    """An input without the paths that the reading of its files has added."""
    if isinstance(value, dict):
        return [_typed(inner) for key, inner in value.items() if key != "path" or "text" not in value]
    return list(map(_typed, value)) if isinstance(value, list) else value
