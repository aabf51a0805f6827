"""Kills the window while it saves a project, writes its recovery draft, or recovers one."""

import json
import shutil

from studio import bundled
from studio.project.file import dumps, load
from studio.project.layout import laid_out
from studio.runtime.kinds import CATALOGUE
from tests.campaigns.kills.editor import marked
from tests.campaigns.kills.lives import SPARED, aim_within, live

_ROUNDS = ("ed", "es", "eds", "edes", "edes")
_DOING = {"e": "an edit", "d": "the writing of a draft", "s": "a save"}


class Sitting:
    """One project through many windows, each of which must show what the last one had kept."""

    def __init__(self, folder, example, figures, chance):
        shutil.rmtree(folder, ignore_errors=True)
        self._folder, self._figures, self._chance, self.story = folder, figures, chance, []
        self._project = laid_out(load(bundled.EXAMPLES / f"{example}.json"), CATALOGUE)
        self._file = folder / "project" / "team.studio"
        self._file.parent.mkdir(parents=True)
        self._file.write_text(dumps(marked(self._project, 0)))
        self._first = self._saved = self._kept = 0

    def play(self, kills):
        extent = self._live("edesed", SPARED).extent
        while kills:
            actions = "".join(self._chance.choices(_ROUNDS, k=4))
            if (life := self._live(actions, aim_within(self._chance, [extent]))).was_killed:
                kills -= 1
                doing = [line[-1] for line in life.out.split("\n")[:-1] if line.startswith("begins")]
                landing = _DOING[doing[-1]] if doing else "opening or recovering"
                self._figures.update(["kills", "in the window", f"landed in {landing}"])
        self._live("", SPARED)
        self._figures["hidden drafts of files left"] += len(list(self._file.parent.glob(".*.tmp")))

    def _live(self, actions, aim):
        life = live(self._folder, "window", [self._file, self._first, actions], aim)
        self.story.append(f"--- {actions} from {self._first}: {aim}, exit {life.code}\n{life.out}{life.err}")
        assert life.was_killed or life.code == 0, life.err
        self._first += actions.count("e")
        for what, *numbers in map(str.split, life.out.split("\n")[:-1]):
            if what == "opened":
                assert int(numbers[0]) >= self._kept, f"Edit {self._kept} is lost: it opens {numbers[0]}."
                assert numbers[1:] != ["1"], "The window takes its own save for somebody else's change."
            if what != "begins":
                self._kept = int(numbers[0])
            if what == "saved":
                self._saved = self._kept
        text = self._file.read_text()
        number = _number_of(text)
        assert text == dumps(marked(self._project, number)), "The project is neither old nor new."
        assert number >= self._saved, f"Save {self._saved} is lost: the file has {number}."
        home = self._folder / "home"
        assert not list(home.glob("drafts/*.damaged")), "A draft is damaged."
        for version in home.glob("versions/*/*.json"):
            _number_of(version.read_text())
        return life


def _number_of(text):
    try:
        return int(json.loads(text)["name"].split()[1])
    except ValueError:
        raise AssertionError(f"The project is neither old nor new: it has {len(text)} characters.") from None
