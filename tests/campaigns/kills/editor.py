"""The victim that edits and saves in the real window, and says what it has been told is on disk."""

from pathlib import Path

from studio.project.format import Project
from studio.runtime.home import Home
from studio.runtime.runs import Runtime
from studio.ui.desktop import Application
from studio.ui.window import Window


def marked(project, number):
    """The number stands in the first and the last part of the file, so that a mixture would show."""
    data = project.model_dump(mode="json", exclude_defaults=True) | {"name": f"Edit {number}"}
    data["tests"] = {f"Edit {number}, case {at}": one for at, one in enumerate(data["tests"].values())}
    return Project.model_validate(data)


def edit(file, first, actions, exposed):
    """Of the actions, `e` edits, `d` lets the draft be written, and `s` saves."""
    application = Application()
    window = Window(Runtime(Home.find()))
    document, files, number = window.document, window.files, int(first)
    with exposed:
        files.open_at_start(Path(file))
        print("opened", document.name.split()[-1], int(files.disk.is_contested), flush=True)
        for action in actions:
            print("begins", action, flush=True)
            if action == "e":
                document.edit("rename", marked(document.project, number := number + 1))
            elif action == "d":
                files.autosave.flush()
                print("drafted", document.name.split()[-1], flush=True)
            else:
                files.save(lambda: print("saved", document.name.split()[-1], flush=True))
            application.processEvents()
        files.scribe.finish()
