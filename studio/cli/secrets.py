"""`studio secrets`: keys go into the system's keyring, and never come out again here."""

import getpass
import sys
from pathlib import Path

from studio.cli.arguments import Options
from studio.cli.output import EXIT_OK, emit, has_terminal, print_json, say
from studio.cli.screen import table
from studio.errors import StudioError
from studio.files import decoded
from studio.project.check_models import holds_key, host_of
from studio.project.file import load
from studio.project.format import Model
from studio.project.presets import PRESETS
from studio.project.problem import suggest
from studio.runtime import keychain
from studio.runtime.home import Home
from studio.runtime.key_names import known_names, note_name

_LONGEST_NAME = 200
_MOST_BYTES = 64_000
_NO_ARGUMENT = (
    "A key is never taken from the command line, where the shell's history and other users would see it. "
    "Run 'studio secrets set NAME' and type it, or pipe it in. If that was a real key, replace it."
)


def manage_secrets(options: Options) -> int:
    actions = {"list": _list, "set": _set, "delete": _delete}
    if options.action not in actions:
        remedy = suggest(options.action, actions, "Use list, set NAME or delete NAME.")
        raise StudioError("usage", f"'studio secrets' has no such action. {remedy}")
    if options.action == "set" and (options.text is not None or _seems_a_key(options.name or "")):
        raise StudioError("usage", _NO_ARGUMENT)
    if options.text is not None:
        raise StudioError("usage", f"'studio secrets {options.action}' takes one name. Leave out the rest.")
    actions[options.action](Home.find(), options)
    return EXIT_OK


def _seems_a_key(name: str) -> bool:
    return "=" in name or ("." not in name and holds_key(Model(key=name)))


def _name_in(options: Options) -> str:
    name = (options.name or "").strip()
    if not name or len(name) > _LONGEST_NAME or not name.isprintable():
        message = f"Name the key, in at most {_LONGEST_NAME} characters: studio secrets {options.action} NAME"
        raise StudioError("usage", message)
    return name


def _no_keyring() -> StudioError:
    first = "Unlock it" if sys.platform != "linux" else "Unlock it, or install one such as GNOME Keyring"
    return StudioError(
        "no_keyring",
        f"The system's keyring is missing or locked. {first}. On a server, give keys "
        "as environment variables instead, such as OPENAI_API_KEY or the one in a project's 'key_env', or "
        "put those in a file and add --settings .env.",
    )


def _is_stored(name: str) -> bool:
    try:
        return bool(keychain.read(name))
    # Each backend has errors of its own.
    except Exception:
        raise _no_keyring() from None


def _list(home: Home, options: Options) -> None:
    """With a project, the keys that it names, whether or not they are here."""
    if options.name:
        from studio.runtime.grants import wanted_by

        wants = wanted_by(load(Path(options.name)))
        names = sorted({want.what for want in wants if want.kind in ("key", "post")})
    else:
        names = known_names(home)
    # Asked even with no name, so that a missing keyring does not pass for an empty one.
    stored = {name: _is_stored(name) for name in names or [""]}
    if options.json:
        print_json([{"name": name, "stored": stored[name]} for name in names])
    elif names:
        emit(
            "\n".join(
                table([("NAME", "KEY"), *((name, "stored" if stored[name] else "missing") for name in names)])
            )
        )
    else:
        say(
            "This project names no stored key."
            if options.name
            else "No keys yet. Add one: studio secrets set NAME"
        )


def _set(home: Home, options: Options) -> None:
    name = _name_in(options)
    was_there = _is_stored(name)
    home.require_writable()
    key = _typed_key(name)
    try:
        keychain.write(name, key)
        # The null backend drops a key without a word.
        is_kept = keychain.read(name) == key
    except Exception:
        is_kept = False
    if not is_kept:
        raise _no_keyring()
    note_name(home, name, is_stored=True)
    _tell(name, f"{'Replaced' if was_there else 'Stored'} the key '{name}'.", options, is_stored=True)
    if (preset := PRESETS.get(name.lower())) and preset.address:
        say(f"Projects use it by that name. --model looks for one named {host_of(preset.address)}.")


def _typed_key(name: str) -> str:
    key: str | None
    if has_terminal():
        try:
            key = getpass.getpass(f"Key for '{name}' (it is not shown): ", sys.stderr)
        except EOFError:
            key = ""
    else:
        data = sys.stdin.buffer.read(_MOST_BYTES + 1) if sys.stdin else b""
        key = decoded(data) if len(data) <= _MOST_BYTES else None
    if key is None:
        raise StudioError(
            "bad_key", f"A key is text of at most {_MOST_BYTES // 1000} KB. Nothing was stored."
        )
    if not key.strip():
        raise StudioError("bad_key", "No key was given, so nothing was stored. Type it, or pipe it in.")
    return key.strip()


def _delete(home: Home, options: Options) -> None:
    name = _name_in(options)
    if not _is_stored(name) and name not in known_names(home):
        remedy = suggest(name, known_names(home), "'studio secrets' lists them.")
        raise StudioError("unknown_key", f"There is no key '{name}'. {remedy}")
    try:
        keychain.remove(name)
    except Exception:
        raise _no_keyring() from None
    if _is_stored(name):
        raise _no_keyring()
    note_name(home, name, is_stored=False)
    _tell(name, f"Deleted the key '{name}'.", options, is_stored=False)


def _tell(name: str, words: str, options: Options, *, is_stored: bool) -> None:
    if options.json:
        print_json({"name": name, "stored": is_stored})
    else:
        say(words)
