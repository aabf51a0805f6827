"""Skills: folders of instructions, of which an agent reads only those that a task calls for."""

import asyncio
import itertools
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from studio.extensions.desk import Desk
from studio.extensions.folder import inside
from studio.extensions.hooks import Briefing, Hooks
from studio.extensions.kind import Arguments, ExtensionKind, ExtensionSettings, Tool, ToolError
from studio.project.catalogue import setting
from studio.project.format import Node
from studio.project.wants import Want
from studio.values import Json

if TYPE_CHECKING:
    from studio.extensions.skills.shelf import Shelf


class SkillsSettings(ExtensionSettings):
    paths: tuple[str, ...] = setting(
        (), "Skills", "Folders with a SKILL.md in them, or folders of such folders.", editor="paths"
    )
    run_scripts: bool = setting(
        False, "Let it run their scripts", "A script can do whatever you can do on this computer."
    )
    timeout: float = setting(
        60.0, "Seconds a script may run", gt=0, le=86_400, advanced=True, only_if={"run_scripts": [True]}
    )

    @property
    def chosen(self) -> list[str]:
        return [path.strip() for path in self.paths if path.strip()]

    def flaws(self, node: Node) -> Iterator[str]:
        if not self.chosen:
            yield "has no skills. Add a folder with a SKILL.md in it."

    def wants(self) -> Iterator[Want]:
        for path in self.chosen:
            # The file stands for its whole folder, so that is what the user is asked about.
            folder = path[: -len("skill.md")] or "." if _last_name(path).lower() == "skill.md" else path
            yield Want("read", folder)
            if self.run_scripts:
                yield Want("command", f"any script of the skills in {folder}")

    def caption(self) -> str:
        return ", ".join(map(_last_name, self.chosen))


def _last_name(path: str) -> str:
    return PureWindowsPath(path).name


class SkillsHooks(Hooks[SkillsSettings]):
    async def start(self) -> Briefing | None:
        skills = (await self.act("list", label=f"lists the skills of '{self.name}'"))["skills"]
        if not skills:
            return None
        lines = "\n".join(f"- {skill['name']}: {skill['description']}" for skill in skills)
        return Briefing(
            "You have these skills. When one fits the task, first get its instructions with load_skill, "
            f"then follow them.\n{lines}"
        )


def _shelf(desk: Desk[SkillsSettings]) -> "Shelf":
    from studio.extensions.skills.shelf import Shelf

    return Shelf(map(desk.path, desk.settings.chosen))


def _list(desk: Desk[SkillsSettings], request: Json) -> Json:
    shelf = _shelf(desk)
    desk.warnings.extend(shelf.problems)
    skills = [{"name": skill.name, "description": skill.description} for skill in shelf.skills.values()]
    return {"skills": skills, "problems": shelf.problems}


def _load(desk: Desk[SkillsSettings], arguments: Arguments) -> str:
    from studio.extensions.skills.shelf import MOST_FILES, files_of

    skill = _shelf(desk).named(arguments["skill"])
    parts = [skill.body or skill.description]
    if skill.compatibility:
        parts.append(f"This skill needs: {skill.compatibility}")
    if files := list(itertools.islice(files_of(skill), MOST_FILES + 1)):
        files[MOST_FILES:] = ["(and more)"] * (len(files) > MOST_FILES)
        scripts = "run scripts with run_skill_script" if desk.settings.run_scripts else "none can be run here"
        lines = "".join(f"\n- {file}" for file in files)
        parts.append(f"Files of this skill (read them with read_skill_file; {scripts}):{lines}")
    return "\n\n".join(parts)


def _file(desk: Desk[SkillsSettings], arguments: Arguments) -> tuple[Path, Path]:
    """The skill's folder, and the file in it."""
    skill = _shelf(desk).named(arguments["skill"])
    path = inside(skill.file.parent, arguments["path"].strip())
    if not path.is_file():
        raise ToolError(f"'{skill.name}' has no file '{arguments['path']}'. load_skill lists its files.")
    return skill.file.parent, path


def _read(desk: Desk[SkillsSettings], arguments: Arguments) -> str:
    from studio.documents.reader import read_document

    document = read_document(_file(desk, arguments)[1])
    desk.warnings.extend(document.warnings)
    return "\n\n".join([document.text, *document.warnings])


async def _run(desk: Desk[SkillsSettings], arguments: Arguments) -> str:
    from studio.extensions.skills.scripts import run_script

    folder, script = await asyncio.to_thread(_file, desk, arguments)
    return await run_script(script, folder, arguments.get("arguments", ()), desk.settings.timeout)


_SKILL = {"skill": {"type": "string", "description": "The skill's name"}}
_FILE = _SKILL | {"path": {"type": "string", "description": "As the skill lists it"}}
_READING = [
    Tool(
        name="load_skill",
        description="Gives a skill's instructions, and lists its files.",
        parameters={"type": "object", "properties": _SKILL, "required": ["skill"]},
        run=_load,
        changes_world=False,
    ),
    Tool(
        name="read_skill_file",
        description="Reads one file of a skill.",
        parameters={"type": "object", "properties": _FILE, "required": ["skill", "path"]},
        run=_read,
        changes_world=False,
    ),
]
_RUNNING = Tool(
    name="run_skill_script",
    description="Runs a script of a skill in the skill's folder, and gives what it prints.",
    parameters={
        "type": "object",
        "properties": _FILE | {"arguments": {"type": "array", "items": {"type": "string"}}},
        "required": ["skill", "path"],
    },
    run=_run,
)

KIND = ExtensionKind(
    name="skills",
    title="Skills",
    summary="Gives an agent folders of instructions, which it reads when a task calls for them.",
    rank=61,
    settings=SkillsSettings,
    tools=lambda settings: [*_READING, *[_RUNNING] * settings.run_scripts],
    actions={"list": _list},
    hooks=SkillsHooks,
)
