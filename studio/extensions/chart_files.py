"""Keeps the charts that a run draws, so that a report finds them by name.

A fork reuses a chart's recorded name, but the file lies in the earlier run's folder. So the name ends in
the start of the picture's hash, by which it is found in the store of pictures.
"""

import re
from pathlib import Path
from typing import Any

from studio import pictures
from studio.extensions.desk import Desk

_NAME = re.compile(r"[\w-]+-([0-9a-f]{10})\.png")


def keep_chart(desk: Desk[Any], png: bytes, title: str) -> tuple[Path, str]:
    """The file among the run's own, and the Markdown that shows it. Raises OSError."""
    mark = pictures.MARK.fullmatch(pictures.keep(desk.pictures, png, title))
    assert mark
    stem = "-".join(re.findall(r"[^\W_]+", title.lower()))[:36].strip("-") or "chart"
    name = f"{stem}-{mark[2][:10]}.png"
    path = desk.made / name if (desk.made / name).exists() else desk.new_file(name)
    path.write_bytes((desk.pictures / mark[2]).read_bytes())
    return path, f"![{mark[1]}]({path.name})"


def chart_named(desk: Desk[Any], name: str) -> bytes | None:
    if not (parts := _NAME.fullmatch(name)):
        return None
    found = (desk.made / name, *desk.pictures.glob(f"{parts[1]}*.png"))
    return next((path.read_bytes() for path in found if path.is_file()), None)


def charts_of(desk: Desk[Any]) -> list[str]:
    return sorted(path.name for path in desk.made.glob("*.png") if _NAME.fullmatch(path.name))
