"""Durations, counts and costs in words."""

from studio.providers.chat import Usage

_UNITS = (("d", 86_400), ("h", 3600), ("min", 60), ("s", 1))


def duration(millis: float) -> str:
    """Such as "40 ms", "2.5 s" or "3 d 4 h"."""
    if round(millis) < 1000:
        return f"{max(0, round(millis))} ms"
    if round(millis / 1000, 1) < 60:
        return f"{millis / 1000:.1f} s"
    seconds = round(millis / 1000)
    at = next(at for at, (_, size) in enumerate(_UNITS) if seconds >= size)
    (large, size), (small, part) = _UNITS[at : at + 2]
    rest = seconds % size // part
    return f"{seconds // size:,} {large}" + f" {rest} {small}" * bool(rest)


def cost(dollars: float | None) -> str:
    if dollars is None:
        return "cost unknown"
    return "under $0.0001" if dollars < 0.0001 else f"${dollars:,.{2 if dollars >= 0.1 else 4}f}"


def tokens_in(usage: Usage | None) -> int:
    return usage["input_tokens"] + usage["output_tokens"] if usage else 0


def counted(count: int, thing: str, things: str = "") -> str:
    return f"{count:,} {thing if count == 1 else things or f'{thing}s'}"
