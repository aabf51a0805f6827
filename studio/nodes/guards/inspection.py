"""Makes every check of a Guardrail that needs no model."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from studio.nodes.guards import personal, secrets
from studio.nodes.guards.detector import WORDS, Redactor, texts_in
from studio.nodes.guards.injection import is_likely_injection, plain
from studio.values import Json

if TYPE_CHECKING:
    from studio.nodes.guardrail import GuardrailSettings

MAX_CHARS = 1_000_000
"""Even a guardrail with no limit of its own has this one, which bounds the time that it takes."""
MAX_TEXTS = 100_000

_DETECTORS = {"secrets": secrets.DETECTORS, "personal_data": personal.DETECTORS}


@dataclass
class Inspection:
    value: Json
    """Redacted."""
    objections: dict[str, str] = field(default_factory=dict)
    """A sentence for each check that blocks."""
    findings: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    """In words."""

    def block(self, check: str, sentence: str, *findings: str) -> None:
        self.objections[check] = sentence
        self.findings += findings or (check,)


def inspect(value: Json, settings: "GuardrailSettings") -> Inspection:
    inspection = Inspection(value)
    texts, everything = list(texts_in(value)), list(texts_in(value, names=True))
    length, limit = sum(map(len, texts)), settings.max_chars or MAX_CHARS
    if length > limit:
        inspection.block("too_long", f"It is too long: {length:,} characters, where {limit:,} are allowed.")
    elif len(everything) > MAX_TEXTS or sum(map(len, everything)) > 2 * MAX_CHARS:
        inspection.block("too_long", "It has too many fields to be checked.")
    elif settings.block_empty and not any(plain(text).strip() for text in texts):
        inspection.block("empty", "It is empty.")
    else:
        if settings.block_injection and is_likely_injection("\n".join(everything)):
            inspection.block("injection", "It seems to try to give the agents new instructions.")
        _find_sensitive(inspection, settings)
        _match_patterns(inspection, texts, settings)
        for schema in settings.schemas:
            from studio.nodes.guards.shape import misfit

            if wrong := misfit(value, schema):
                inspection.block("schema", f"It does not have the required shape: {harmless(wrong)}.")
    return inspection


def _find_sensitive(inspection: Inspection, settings: "GuardrailSettings") -> None:
    redactor = _redactor(settings)
    inspection.value = redactor.value(inspection.value)
    for check, detectors in _DETECTORS.items():
        names = [name for name in redactor.found if any(each.name == name for each in detectors)]
        if names and getattr(settings, check) == "block":
            inspection.block(check, f"It holds {listed([WORDS[name] for name in names])}.", *names)
        else:
            inspection.findings += names
            inspection.removed += [WORDS[name] for name in names]


def _match_patterns(inspection: Inspection, texts: list[str], settings: "GuardrailSettings") -> None:
    texts = [plain(text) for text in texts] if settings.patterns else []
    broken = []
    for number, pattern in enumerate(settings.patterns, 1):
        # A forbidden pattern goes by its number, since its words are what must not be passed on.
        if any(map(pattern.search(), texts)) != (pattern.must_be == "required"):
            broken.append(
                f"It lacks '{harmless(pattern.text)}', which is required."
                if pattern.must_be == "required"
                else f"It holds something forbidden (pattern no. {number})."
            )
    if broken:
        inspection.block("pattern", " ".join(broken))


def _redactor(settings: "GuardrailSettings") -> Redactor:
    active = (detectors for check, detectors in _DETECTORS.items() if getattr(settings, check) != "allow")
    return Redactor([each for detectors in active for each in detectors])


def redacted(text: str, settings: "GuardrailSettings") -> str:
    return _redactor(settings).text(text)


def harmless(text: str) -> str:
    """For a reason, which holds neither secrets nor personal data, whatever the settings allow."""
    return Redactor([*secrets.DETECTORS, *personal.DETECTORS]).text(text)


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
