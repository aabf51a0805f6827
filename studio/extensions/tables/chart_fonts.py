"""Imports matplotlib without letting it write outside the app's folder, and finds fonts for a text."""

import logging
import os
import warnings
from pathlib import Path

from studio.files import make_private_folder

_OWN_FONT = "DejaVu Sans"


def load_matplotlib(store: Path) -> None:
    """It reads the environment once, while it is imported."""
    make_private_folder(store)
    # It would print that it lists the fonts, or that one has no bold.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    wanted = {"MPLCONFIGDIR": str(store), "MPLBACKEND": "agg"}
    before = {name: os.environ[name] for name in wanted if name in os.environ}
    os.environ.update(wanted)
    try:
        import matplotlib.figure  # noqa: F401
    finally:
        for name in wanted:
            del os.environ[name]
        os.environ.update(before)
    # `fonts_for` tells the user instead.
    warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from")


def fonts_for(text: str) -> tuple[list[str], str]:
    """The families that together have its characters, and the characters that none has."""
    from matplotlib.font_manager import fontManager

    missing = {character for character in text if not character.isspace()}
    families: list[str] = []
    upright = [font for font in fontManager.ttflist if font.style == "normal" and font.weight == 400]
    for font in sorted(
        upright, key=lambda font: (font.name != _OWN_FONT, "Sans" not in font.name, font.name)
    ):
        if families and not missing:
            break
        if font.name in families or font.name.startswith(("Last Resort", "cm", "STIX")):
            continue
        if (found := missing & _characters(font.fname)) or not families:
            families.append(font.name)
            missing -= found
    return families, "".join(sorted(missing))


def _characters(file: str) -> frozenset[str]:
    from matplotlib.ft2font import FT2Font

    try:
        font = FT2Font(file)
    except (OSError, RuntimeError):
        return frozenset()
    return frozenset(map(chr, font.get_charmap())) if font.scalable else frozenset()
