"""Which flags are settings too, and what a setting's text means. All of it is read off the parser.

A new flag is a setting unless it is required, excludes another, or is listed in `_EACH_TIME`.
"""

import argparse
import re
from pathlib import Path
from typing import Any, NamedTuple

from studio.cli.settings_files import Written

MODELS = "models"
"""The `dest` of the --model that replaces a project's models. That of `fork` names one of them."""
PREFIX = "STUDIO_"
_EACH_TIME = {
    *("help", "json", "settings", "fields", "attachments", "after", "columns", "sheet", "again", "name"),
    *("breakpoints", "one_step", "id", "edit", "reason", "step", "prompt", "model", "value", "project"),
    *("retry", "watch", "reset", "delete", "follow", "out", "detach", "health"),
    *("faults", "allow_changes", "cases", "repeats", "against", "junit", "additions"),
}
"""By `dest`: flags that say what one command is to do, which a lasting value would spoil."""
_HARMLESS = {MODELS, "port", "rehearse", "at_once", "budget", "plain"}
"""By `dest`: all that a file may set without being named. None grants, opens or sends anything."""
_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
_NAMED_MODEL = re.compile(r"\s*([^=:@]+?)\s*=(.*)", re.DOTALL)


class Setting(NamedTuple):
    name: str
    """Its flag, without the dashes in front."""
    action: argparse.Action

    @property
    def variable(self) -> str:
        return PREFIX + self.name.upper().replace("-", "_")

    @property
    def is_harmless(self) -> bool:
        return self.action.dest in _HARMLESS

    @property
    def is_switch(self) -> bool:
        return self.action.nargs == 0

    def read(self, written: Written, folder: Path) -> Any:
        """What the flag would give. A ValueError says what it must be. Paths start from `folder`."""
        if self.action.dest == MODELS:
            return models_in(written)
        if isinstance(self.action, argparse._AppendAction) or self.action.nargs in ("*", "+"):
            return [self._one(item, folder) for item in _items(written)]
        return self._one(written, folder)

    def _one(self, written: Written, folder: Path) -> Any:
        if not isinstance(written, str):
            raise ValueError("must be a single value")
        if self.is_switch:
            if written.lower() not in (*_YES, *_NO):
                raise ValueError("must be true or false")
            return (written.lower() in _YES) == (self.action.const is not False)
        convert = self.action.type if callable(self.action.type) else str
        try:
            value = folder / Path(written).expanduser() if convert is Path else convert(written)
        except argparse.ArgumentTypeError as error:
            raise ValueError(f"cannot be used: {str(error).rstrip('.')}") from None
        except (ValueError, RuntimeError):
            shapes: dict[object, str] = {int: "a whole number", float: "a number, such as 1.5"}
            raise ValueError(f"must be {shapes.get(convert, self.action.metavar or 'valid')}") from None
        if self.action.choices and value not in self.action.choices:
            raise ValueError(f"must be one of {', '.join(map(str, self.action.choices))}")
        return value


def settings_of(parser: argparse.ArgumentParser) -> dict[str, Setting]:
    """By name."""
    exclusive = [action for group in parser._mutually_exclusive_groups for action in group._group_actions]
    return {
        name: Setting(name, action)
        for action in parser._actions
        if action.option_strings and not (action.required or action in exclusive or action.dest in _EACH_TIME)
        if action.help != argparse.SUPPRESS
        for name in [max(action.option_strings, key=len).removeprefix("--")]
    }


def add_opposites(parser: argparse.ArgumentParser) -> None:
    """So that a flag can overrule a setting either way: --no-trust for --trust."""
    for name, setting in settings_of(parser).items():
        if setting.action.const is True and not name.startswith("no-"):
            hidden = argparse.SUPPRESS
            parser.add_argument(
                f"--no-{name}", action="store_false", dest=setting.action.dest, default=hidden, help=hidden
            )


def _items(written: Written) -> list[Written]:
    if isinstance(written, dict):
        raise ValueError("must be a value or a list")
    items = [item.strip() for item in written.split(",")] if isinstance(written, str) else written
    return [item for item in items if item]


def models_in(written: Written) -> dict[str, Written]:
    """By the name of the project's model, with `*` for every one."""
    if isinstance(written, dict):
        return {"*": written} if isinstance(written.get("provider"), str) else written
    choices: dict[str, Written] = {}
    for item in _items(written):
        if not isinstance(item, str):
            raise ValueError("must be [NAME=]PROVIDER:MODEL, a list of those, or a choice for each name")
        named = _NAMED_MODEL.fullmatch(item)
        choices[named[1] if named else "*"] = named[2] if named else item
    return choices
