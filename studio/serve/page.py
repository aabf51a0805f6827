"""The page at `/`. It is the same for every project, since anybody may load it."""

import json
import re
from string import Template

from starlette.responses import HTMLResponse

from studio import bundled
from studio.runtime.web_style import policy_source, themed

_SCRIPTS = (
    *("dom", "words", "memory", "json", "server", "values", "files", "fields", "editor", "request"),
    *("requests", "trace", "wires", "picture", "steps", "markdown", "outcome", "run", "lists", "start"),
    "main",
)
"""They share one scope, and each uses only those before it. Inline, they need no route without a token."""
_ICONS = ("waiting", "run", "breakpoint", "done", "close", "stop", "skipped", "warning", "extension")


def page() -> HTMLResponse:
    script = '"use strict";\n' + "\n".join(_read(f"serve/script/{name}.js") for name in _SCRIPTS)
    # A kind of node has a colour and an icon of its own name.
    light, dark = (json.loads(_read(f"themes/{theme}.json")) for theme in ("light", "dark"))
    drawn = {file.stem for file in (bundled.RESOURCES / "icons").glob("*.svg")} - set(_ICONS)
    kinds = [name for name in light if name in drawn and name in dark]
    inks = (f'.node[data-kind="{kind}"]{{--kind:light-dark({light[kind]},{dark[kind]})}}' for kind in kinds)
    style = themed("serve/page.css") + "".join(inks)
    policy = (
        f"default-src 'none'; style-src {policy_source(style)}; script-src {policy_source(script)}; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    )
    icons = "".join(map(_symbol, (*_ICONS, *kinds)))
    html = Template(_read("serve/page.html")).substitute(style=style, script=script, icons=icons)
    return HTMLResponse(html, headers={"content-security-policy": policy})


def _read(name: str) -> str:
    return (bundled.RESOURCES / name).read_text(encoding="utf-8")


def _symbol(icon: str) -> str:
    drawing = _read(f"icons/{icon}.svg").strip().replace("</svg>", "</symbol>")
    return re.sub('<svg xmlns="[^"]*"', f'<symbol id="icon-{icon}"', drawing)
