"""Reads the figures of a chart and the words of a diagram, which Office keeps in parts of their own."""

from studio.documents.package import Element, Link, Package, attribute, tag_of
from studio.documents.sheet import content_of


def drawn_in(reference: Element, package: Package, links: dict[str, Link]) -> str:
    is_chart = tag_of(reference) == "chart"
    link = links.get(attribute(reference, "id" if is_chart else "dm"))
    if not link or link.target not in package:
        return ""
    root = package.tree(link.target)
    if not is_chart:
        return "\n".join(filter(None, map(_words, root.iter("{*}p"))))
    lines = [f"Chart: {_words(root.find('{*}chart/{*}title'))}".removesuffix(": ")]
    for series in root.iter("{*}ser"):
        labels = _points(series, "cat") or _points(series, "xVal")
        values = _points(series, "val") or _points(series, "yVal")
        points = "; ".join(f"{labels.get(at, '')} {_rounded(value)}".strip() for at, value in values.items())
        lines.append(f"{series.findtext('{*}tx//{*}v') or 'Values'}: {points}")
    return "\n".join(lines)


def _words(element: Element | None) -> str:
    return "" if element is None else "".join(run.text or "" for run in element.iter("{*}t"))


def _points(series: Element, tag: str) -> dict[str | None, str]:
    points: dict[str | None, str] = {}
    for point in series.iterfind(f"{{*}}{tag}//{{*}}pt"):
        points.setdefault(point.get("idx"), point.findtext("{*}v", ""))
    return points


def _rounded(value: str) -> str:
    try:
        return content_of(float(value))[0]
    except ValueError:
        return value
