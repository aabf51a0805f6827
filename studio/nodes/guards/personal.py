"""Detects personal data by its shape, and by its check digits wherever it has any."""

import re
import string

from studio.nodes.guards.detector import Detector, detector

# Not within a longer number, a decimal or a code such as INV-2024-0001.
_START = r"(?<![\w+])(?<!\w[-./])(?<!\d,)"
_END = r"(?!\w|[-.]\d)"
_LETTER = r"[A-Za-z0-9\u00c0-\u024f]"
_PHONE_WORD = r"(?i:\b(?:tel|(?:tele)?phone|telefon|mobile?|cell|fax|whatsapp|call(?: me| us)? (?:on|at)))"
_OTHER_NUMBER = re.compile(
    r"(?i)\b(?:order|invoice|tracking|parcel|ticket|ref|reference|serial|sku|part|item|isbn|imei|ean|case)"
    r"(?: (?:number|no\.?|id))?(?: is)?[ :#]{0,3}$"
)
_CARD_KINDS = re.compile(
    r"4\d{15}(?:\d{3})?|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:35|6[0245])\d{14}(?:\d{3})?"
)
_DATE = re.compile(r"\d\d?([-./])\d\d?\1(?:19|20)\d\d\b|(?:19|20)\d\d([-./])\d\d?\2\d\d?\b")


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def _luhn(text: str) -> bool:
    digits = [int(digit) for digit in reversed(_digits(text))]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _is_called_something_else(found: re.Match[str]) -> bool:
    return bool(_OTHER_NUMBER.search(found.string, max(0, found.start() - 30), found.start()))


def _beginnings(text: str) -> list[str]:
    """The text, and what is left of it without its last groups, which may belong to what follows."""
    return [text, *(text[:at] for at in range(len(text) - 1, 12, -1) if text[at] in " -")]


def _card(found: re.Match[str]) -> int:
    for text in _beginnings(found["it"]):
        if _CARD_KINDS.fullmatch(_digits(text)) and _luhn(text):
            return 0 if _is_called_something_else(found) else len(text)
    return 0


def _iban(found: re.Match[str]) -> int:
    for text in _beginnings(found["it"]):
        packed = text.replace(" ", "")
        if 15 <= len(packed) <= 34 and len(_digits(packed)) >= 10 and text in (text.upper(), text.lower()):
            number = "".join(str(int(character, 36)) for character in packed[4:] + packed[:4])
            if int(number) % 97 == 1:
                return len(text)
    return 0


def _unlabelled(name: str, pattern: str, least: int = 0) -> Detector:
    """For a shape that an order number could have too."""

    def confirm(found: re.Match[str]) -> int:
        unlikely = len(_digits(found[0])) < least or _DATE.match(found[0])
        return 0 if unlikely or _is_called_something_else(found) else len(found[0])

    return Detector(name, re.compile(pattern, re.ASCII), confirm)


def _is_phone(text: str) -> bool:
    return len(_digits(text)) >= 7 and not _DATE.match(text)


def _is_international(text: str) -> bool:
    """A gain, such as +12 345 678 or +1234567.89, is no phone number."""
    is_sum = re.fullmatch(r"\+\d{1,3}(?:[ .]\d{3}){1,2}|\+\d+\.\d+|\+\d{1,9}|.*000[ .]?000", text)
    return len(_digits(text)) >= 8 and not is_sum


def _is_mail(text: str) -> bool:
    """Not a picture such as logo@2x.png, nor the address of a repository."""
    return not (text.startswith("git@") or text.endswith((".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")))


def _is_spanish_id(text: str) -> bool:
    number = int(_digits(text.translate(str.maketrans("XYZ", "012"))[:-1]))
    return "TRWAGMYFPDXBNJZSQVHLCKE"[number % 23] == text[-1]


def _is_french_id(text: str) -> bool:
    digits = _digits(text)
    return 97 - int(digits[:13]) % 97 == int(digits[13:])


def _is_brazilian_id(text: str) -> bool:
    digits = [int(digit) for digit in _digits(text)]
    return all(
        sum(digit * (count + 1 - at) for at, digit in enumerate(digits[:count])) * 10 % 11 % 10
        == digits[count]
        for count in (9, 10)
    )


def _is_chinese_id(text: str) -> bool:
    digits = [int(digit) if digit in string.digits else 10 for digit in reversed(text)]
    return sum(digit * 2**at for at, digit in enumerate(digits)) % 11 == 1


_ID_WORD = (
    r"(?i:\b(?:ssn|social security|social insurance|national (?:id|insurance)|passport|tax ?id|aadhaar))"
)
_NUMBER_IS = r"(?i:[ _]?(?:number|no\.?|nr\.?))?(?: is)?[\"' .:=#]{0,5}"
_PHONE = r"\+?\(?\d(?:[-. /()]{0,2}\d){6,14}"
_ID = r"[A-Z]{0,2}\d(?:[- ]?\d){5,13}[A-Z]?"

DETECTORS = (
    detector(
        "email",
        rf"(?<![\w.%+\u00c0-\u024f-])(?:{_LETTER}|[_.%+-])(?:{_LETTER}|[_.%+-]|'(?={_LETTER})){{0,63}}+"
        rf"@(?:(?:{_LETTER}|-){{1,63}}+\.){{1,8}}[A-Za-z]{{2,24}}\b",
        _is_mail,
    ),
    Detector(
        "iban",
        re.compile(r"\b(?P<it>[A-Za-z]{2}\d\d(?: ?[A-Za-z0-9]{4}){2,7}(?: ?[A-Za-z0-9]{1,3})?)\b", re.ASCII),
        _iban,
    ),
    Detector(
        "card",
        re.compile(
            r"(?<![\w+])(?<!\w-)(?<!\d\.)"
            r"(?P<it>\d{14,19}|[2-6]\d{3}([ -])(?:\d{4}\2\d{4}\2\d{4}(?:\2\d{3})?|\d{6}\2\d{4,5}))" + _END,
            re.ASCII,
        ),
        _card,
    ),
    # The United States, the United Kingdom, Spain, France, Brazil and China.
    _unlabelled("national_id", rf"{_START}(?!000|666|9)\d{{3}}-(?!00)\d\d-(?!0000)\d{{4}}{_END}"),
    _unlabelled("national_id", r"\b[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] ?\d\d ?\d\d ?\d\d ?[A-D]\b"),
    detector("national_id", rf"{_START}[\dXYZ]\d{{7}}-?[A-Z]\b", _is_spanish_id),
    detector(
        "national_id", rf"{_START}[12] ?\d\d ?[01]\d ?\d\d ?\d{{3}} ?\d{{3}} ?\d\d{_END}", _is_french_id
    ),
    detector("national_id", rf"{_START}\d{{3}}\.\d{{3}}\.\d{{3}}-\d\d{_END}", _is_brazilian_id),
    detector("national_id", r"\b[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]\b", _is_chinese_id),
    detector("national_id", rf"{_ID_WORD}{_NUMBER_IS}(?P<it>{_ID})\b", lambda text: not _DATE.match(text)),
    detector("national_id", rf"\A{_ID}\Z", field=r"(?i)(?:\b|_)(?:ssn|passport|national.?id|tax.?id)"),
    detector("phone", rf"{_START}\+[1-9](?:[-. ()]{{0,2}}\d){{7,14}}(?!\w)", _is_international),
    _unlabelled("phone", rf"{_START}(?:1[-. ])?(?:\([2-9]\d\d\) ?|[2-9]\d\d[-.])\d{{3}}[-.]\d{{4}}{_END}"),
    _unlabelled(
        "phone", rf"{_START}(?<!\d )\(?0[1-9]\d{{0,3}}\)?[ /]\d{{3,8}}(?: \d{{2,4}}){{0,2}}{_END}(?! \d)", 10
    ),
    _unlabelled("phone", rf"{_START}(?<!\d )0[1-9]([ .])\d\d\1\d\d\1\d\d\1\d\d{_END}(?! \d)"),
    detector("phone", rf"{_PHONE_WORD}{_NUMBER_IS}(?P<it>{_PHONE})(?!\w)", _is_phone),
    detector("phone", rf"\A{_PHONE}\Z", _is_phone, field=r"(?i)phone|(?:\b|_)(?:tel|mobile|fax)(?:\b|_)"),
)
