"""Names what makes pasted YAML or JSON invalid, since most of it cannot be seen in an editor."""

_STRAYS = {"\t": "tabs", "\xa0": "no-break spaces", "```": "``` marks"}


def stray_in(text: str, *, allows_tabs: bool = False) -> str | None:
    names = (name for letters, name in _STRAYS.items() if letters in text)
    return next((name for name in names if not (allows_tabs and name == "tabs")), None)
