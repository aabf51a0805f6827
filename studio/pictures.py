"""Pictures are stored once, by hash, and travel inside text as a mark that names them.

So a picture passes through templates, supervisors and tools like any text, and no journal holds its bytes.
"""

import hashlib
import math
import re
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

from studio.files import make_private_folder, write_atomically

if TYPE_CHECKING:
    from PIL.Image import Image

MEDIA_TYPES = {"png": "image/png", "jpeg": "image/jpeg", "gif": "image/gif", "webp": "image/webp"}
MARK = re.compile(r"!\[([^\[\]\n]{0,200})\]\(picture:([0-9a-f]{32}\.(png|jpeg|gif|webp))\)")
"""Its groups are the picture's title, its file's name in the store, and its format."""
IN_WORDS = re.compile(r"(?:\s|\\n)+\[Page 1\](?:\s|\\n)+\[Picture: ")
"""Follows a mark if the picture's text does too, so that a model which cannot see can do without it."""
SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff"})
FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
LONGEST_SIDE = 2000
"""Hosted models scale down what is larger, or refuse it."""
_MOST_BYTES = 3_500_000
"""In base 64 this stays below 5 MB, the lowest limit among the providers."""
MOST_PIXELS = 120_000_000
_ROOMY_PIXELS = 7_000_000
_ORIENTATION = 0x112


def keep(store: Path, data: bytes, title: str) -> str:
    """Returns the mark. Raises ValueError for what is no picture, and OSError if it cannot be stored."""
    data, ending = _as_models_take_it(data)
    name = f"{hashlib.sha256(data).hexdigest()[:32]}.{ending}"
    if not (store / name).exists():
        make_private_folder(store)
        write_atomically(store / name, data)
    plain = " ".join(re.sub(r"""[][\\"]""", " ", title).split())[:200]
    return f"![{plain}](picture:{name})"


def _as_models_take_it(data: bytes) -> tuple[bytes, str]:
    """Upright and not too large. Writing it anew also drops a photo's place and time."""
    import io
    import warnings

    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"):
            opened = Image.open(io.BytesIO(mended(data)), formats=FORMATS)
            if opened.width * opened.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            is_photo = opened.format in ("JPEG", "MPO")
            picture = ImageOps.exif_transpose(shrunk(opened, LONGEST_SIDE)).convert("RGBA")
    except Image.DecompressionBombError:
        raise ValueError(f"it has more than {MOST_PIXELS // 10**6} million pixels") from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise ValueError("it is damaged, or not PNG, JPEG, GIF, WebP, BMP or TIFF") from None
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    flat = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    for ending in ("png", "jpeg")[is_photo:]:
        flat.save(written := io.BytesIO(), ending, quality=88)
        if written.tell() <= _MOST_BYTES:
            break
    return written.getvalue(), ending


def shrunk(picture: "Image", longest: int) -> "Image":
    """A huge one is made smaller strip by strip, since a copy of all of it takes half a gigabyte.

    It stays at least `longest` long, and keeps the note of which way is up.
    """
    from PIL import Image

    factor = min(max(picture.size) // longest, math.isqrt(picture.width * picture.height // _ROOMY_PIXELS))
    if factor < 2 or picture.mode.startswith("I"):
        return picture
    # A TIFF turns itself upright as it loads.
    picture.load()
    small = Image.new("RGBA", (-(-picture.width // factor), -(-picture.height // factor)))
    for top in range(0, picture.height, rows := 64 * factor):
        strip = picture.crop((0, top, picture.width, min(top + rows, picture.height)))
        small.paste(strip.convert("RGBA").reduce(factor), (0, top // factor))
    small.getexif()[_ORIENTATION] = picture.getexif().get(_ORIENTATION, 1)
    return small


def mended(picture: bytes) -> bytes:
    """Viewers skip a PNG's optional part if its checksum is wrong, but Pillow refuses the picture."""
    if not picture.startswith(b"\x89PNG"):
        return picture
    kept, at = bytearray(picture[:8]), 8
    while at < len(picture):
        part = picture[at : (at := at + 12 + int.from_bytes(picture[at : at + 4]))]
        if not part[4:5].islower() or zlib.crc32(part[4:-4]) == int.from_bytes(part[-4:]):
            kept += part
    return bytes(kept)
