"""Gives the product's web pages the window's colours, and names what a page's policy lets in."""

import base64
import hashlib
import json

from studio import bundled


def themed(sheet: str) -> str:
    """A style sheet among the resources, after the tokens that it uses from the light and the dark theme."""
    style = (bundled.RESOURCES / sheet).read_text(encoding="utf-8")

    def colours(theme: str) -> str:
        tokens = json.loads((bundled.RESOURCES / "themes" / f"{theme}.json").read_bytes())
        return "".join(f"--{name}:{value};" for name, value in tokens.items() if f"--{name})" in style)

    dark = f"@media screen and (prefers-color-scheme:dark){{:root{{color-scheme:dark;{colours('dark')}}}}}"
    return f":root{{{colours('light')}}}{dark}\n{style}"


def policy_source(inline: str) -> str:
    """How a Content-Security-Policy allows exactly this style or script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
