"""Gathers the findings and the logs into one report that is safe to share."""

import functools
import textwrap
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from studio.errors import StudioError
from studio.files import reason
from studio.redaction import Redactor
from studio.runtime import logs
from studio.runtime.doctor import findings
from studio.runtime.doctor.findings import Found
from studio.runtime.faults import in_words
from studio.runtime.home import Home
from studio.values import Json

_MARKS = {"ok": "ok", "note": "note", "problem": "PROBLEM"}


@dataclass(frozen=True)
class Report:
    findings: dict[str, Found]
    logs: dict[str, str]

    def as_json(self) -> Json:
        found = [{"name": name, **one._asdict()} for name, one in self.findings.items()]
        return {"version": findings.version_of(), "findings": found, "logs": self.logs}

    def as_text(self, width: int = 100) -> str:
        lines, longest = ["Supervisor Studio", ""], max(map(len, self.findings))
        for name, one in self.findings.items():
            head = f"{_MARKS[one.state]:8}{name:{longest + 2}}"
            wrapper = textwrap.TextWrapper(
                width, head, " " * len(head), break_long_words=False, break_on_hyphens=False
            )
            lines += wrapper.wrap(one.text)
            wrapper.initial_indent = wrapper.subsequent_indent
            lines += wrapper.wrap(one.remedy)
        for name, text in self.logs.items():
            lines += ["", f"The end of {name}:", text] if text else ["", f"Nothing is in {name}."]
        return "\n".join(lines)


def examine(require_desktop: Callable[[], None], keys: Redactor | None = None) -> Report:
    """`keys` are those that the process has handled. It ends within seconds, whatever hangs or fails."""
    asking = threading.Lock()

    @functools.cache
    def ask_the_shell() -> str:
        from studio.extensions.mcp.launchers import login_path

        return login_path(findings.SECONDS_FOR_A_CHILD / 2)

    def login_path() -> str:
        with asking:
            return ask_the_shell()

    looks: dict[str, Callable[[], Found]] = {
        "App": findings.app,
        "System": findings.system,
        "Python": findings.python,
        "Core": findings.core,
        "Libraries": findings.libraries,
        "Window": lambda: findings.window(require_desktop),
        "Data folder": findings.data_folder,
        "Keyring": findings.keyring,
        "Model runtime": findings.model_runtime,
        "Built-in models": findings.models,
        "Search by meaning": findings.search,
        "Reading scans": findings.scans,
        "npx": lambda: findings.launcher("npx", login_path),
        "uvx": lambda: findings.launcher("uvx", login_path),
        "Temporal": findings.temporal,
        "Key variables": findings.key_variables,
        "Variables set": findings.settings,
    }
    readings = {name: functools.partial(_log, name) for name in (logs.FAULTS, logs.MESSAGES)}
    found = _all_at_once({**looks, **readings})

    def safe(text: str) -> str:
        text = logs.without_secrets((keys or Redactor()).hidden_in(text))
        return "".join(one if one.isprintable() or one == "\n" else " " for one in text.replace("\r\n", "\n"))

    return Report(
        {name: Found(safe(found[name].text), found[name].state, safe(found[name].remedy)) for name in looks},
        {name: safe(found[name].text) for name in readings},
    )


def _log(name: str) -> Found:
    return Found(logs.recent(Home.find(), name))


def _all_at_once(looks: dict[str, Callable[[], Found]]) -> dict[str, Found]:
    silent = Found("No answer came in time.", "problem", "Try again. If it stays so, restart the computer.")
    found = dict.fromkeys(looks, silent)

    def look(name: str) -> None:
        try:
            found[name] = looks[name]()
        except TimeoutError:
            pass
        except StudioError as error:
            found[name] = Found(error.message, "problem")
        except OSError as error:
            remedy = "Check the disk, and that the app's files and its data folder may be read."
            found[name] = Found(f"It cannot be looked at: {reason(error)}.", "problem", remedy)
        except Exception as error:
            found[name] = Found(in_words(error), "problem", findings.REINSTALL)

    # Not a pool, whose threads are waited for at the end: a dead network drive would hold one for ever.
    threads = [threading.Thread(target=look, args=(name,), daemon=True) for name in looks]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + findings.SECONDS_FOR_A_CHILD + 2
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return dict(found)
