"""The pages of a PDF or of a picture file, as upright pictures. Any thread may ask for them."""

import io
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from PIL import Image, ImageOps, UnidentifiedImageError

from studio.documents import formats
from studio.documents.refusal import Refusal, damaged, naming
from studio.pictures import FORMATS, MOST_PIXELS, mended, shrunk

_MOST_DRAWN = 40_000_000
"""Pixels. A till roll at a screen's width would otherwise fill the memory."""


def page_count(data: bytes) -> int:
    """Raises a `StudioError` for what is neither a PDF nor a picture."""
    with naming("The file"):
        return count_of(data)


def picture_of(data: bytes, page: int, width: int) -> bytes:
    """A PNG that many pixels wide. Pages count from 1. Raises a `StudioError` if there is no such page."""
    with naming("The file"):
        picture = drawn(data, page, width=width)
    picture.save(written := io.BytesIO(), "png", compress_level=2)
    return written.getvalue()


def count_of(data: bytes) -> int:
    if formats.is_pdf(data, ".pdf"):
        from studio.documents import pdf

        with pdf.opened(data) as file:
            return len(file)
    with _opened(data) as picture:
        return _frames(picture)


def drawn(data: bytes, page: int, *, width: int = 0, longest: int = 0) -> Image.Image:
    """In RGB, on white: `width` wide, or else at most `longest` long. A till roll may be four times that."""
    if formats.is_pdf(data, ".pdf"):
        return _drawn_pdf(data, page, width, longest)
    with _opened(data) as opened:
        _require_page(page, _frames(opened))
        opened.seek(page - 1)
        if opened.width * opened.height > MOST_PIXELS:
            raise Image.DecompressionBombError
        across, down = map(float, opened.info.get("dpi") or (1, 1))
        # A JPEG decodes far quicker at a fraction of its size.
        opened.draft("RGB", (max(width, longest * 3 // 4),) * 2)
        picture = _flat(ImageOps.exif_transpose(shrunk(opened, max(2 * width, 2 * longest, 1))))
    # A fax has half as many lines as columns to the inch.
    height = picture.height * (across / down if down and 1.5 < across / down < 2.5 else 1)
    scale = _scale(picture.width, height, width, longest)
    scale = scale if width else min(scale, 1)
    size = (max(1, round(picture.width * scale)), max(1, round(height * scale)))
    return picture.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)


def _scale(across: float, down: float, width: int, longest: float) -> float:
    side = max(across, down)
    as_a4 = min(max((across * down * 2**0.5) ** 0.5, side / 4), side)
    wanted = width / across if width > 0 else max(longest, 1) / as_a4
    return float(min(wanted, (_MOST_DRAWN / (across * down)) ** 0.5))


def _drawn_pdf(data: bytes, number: int, width: int, longest: int) -> Image.Image:
    import pypdfium2

    from studio.documents import pdf

    with pdf.opened(data) as file:
        _require_page(number, len(file))
        try:
            with closing(file[number - 1]) as page:
                across, down = page.get_size()
                # PDFium rounds up.
                scale = _scale(across, down, width, longest) * (1 - 1e-9)
                with closing(page.render(scale=scale)) as bitmap:
                    picture: Image.Image = bitmap.to_pil().convert("RGB")
                    return picture
        except (pypdfium2.PdfiumError, ValueError, ZeroDivisionError):
            raise damaged() from None


def _require_page(page: int, count: int) -> None:
    if not 1 <= page <= count:
        raise Refusal(f"it has no page {page}", f"Choose one from 1 to {count}.", "no_page")


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    formats.refuse_heic(data)
    try:
        with warnings.catch_warnings(action="ignore"):
            picture = Image.open(io.BytesIO(mended(data)), formats=FORMATS)
        with picture:
            yield picture
    except Image.DecompressionBombError:
        why = f"it has more than {MOST_PIXELS // 10**6} million pixels"
        raise Refusal(why, "Save it again as a smaller PNG or JPEG.", "file_too_large") from None
    except UnidentifiedImageError:
        why = "it is damaged, or neither a PDF nor a PNG, JPEG, GIF, WebP, BMP or TIFF picture"
        raise Refusal(why, "Save it again as one of those.") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError):
        raise damaged() from None


def _frames(picture: Any) -> int:
    """Only a TIFF's frames are pages. The others' are films, or a phone's second lens."""
    return int(picture.n_frames) if picture.format == "TIFF" else 1


def _flat(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I;16"):
        # Pillow would cut its shades off at 255, which leaves a white page.
        picture = picture.convert("I").point(lambda shade: shade * (1 / 256))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture.convert("RGB")
