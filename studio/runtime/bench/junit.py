"""Writes what a sitting has found as JUnit XML, in the form of Jenkins' junit-10.xsd."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from studio.errors import StudioError
from studio.files import reason, remedy, write_atomically
from studio.runtime.bench.findings import (
    Finding,
    change_in_words,
    findings_of,
    flip_in_words,
)
from studio.runtime.bench.results import Flip, Score, flips_in, verdict_in_words
from studio.runtime.bench.sitting import Sitting
from studio.values import as_text

_TAGS = {"failed": "failure", "changed": "failure", "unjudged": "error", "stopped": "skipped"}
_MARKS = {True: "passed", False: "failed", None: "not judged"}
_LONGEST_ANSWER = 2_000
_UNFIT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
"""What XML forbids, and what would steer whatever shows it."""
_ATTACHMENT = re.compile(r"\[\[(?=ATTACHMENT|PROPERTY)")
"""Jenkins and GitLab publish the file that is named after this in a test's output."""


def write_junit(sitting: Sitting, path: Path) -> None:
    """One test for each case, however many repeats it had. Raises a `StudioError`."""
    _, project, file = sitting.sides[-1]
    name = project.name or (file.stem if file else "Untitled")
    flips = {one.case: one for one in flips_in(sitting.in_order())}
    _write(name, [_case(one, name, sitting, flips.get(one.case)) for one in findings_of(sitting)], path)


def write_refusal(name: str, error: StudioError, path: Path) -> None:
    """So that a report from an earlier run is not taken for this one's."""
    case = _element("testcase", name="The cases can be run", classname=_class_name(name), time="0.000")
    case.append(_element("error", error.message, type=error.code, message=error.message))
    _write(name, [case], path)


def _case(finding: Finding, suite: str, sitting: Sitting, flip: Flip | None) -> Element:
    seconds = f"{sum(one.seconds for one in finding.own):.3f}"
    case = _element("testcase", name=finding.case, classname=_class_name(suite), time=seconds)
    if tag := _TAGS.get(finding.state):
        reasons = finding.reasons(sitting) or ["The test was stopped before this case had ended."]
        case.append(_element(tag, "\n".join(reasons), type=finding.state, message=reasons[0]))
    if output := "\n".join(_output(finding, sitting, flip)):
        case.append(_element("system-out", output))
    return case


def _class_name(name: str) -> str:
    """Jenkins takes whatever stands before a dot for a package."""
    return name.replace(".", "_")


def _output(finding: Finding, sitting: Sitting, flip: Flip | None) -> Iterator[str]:
    if len(finding.own) > 1:
        yield f"{finding.passed} of {len(finding.own)} runs passed: {Score.of(finding.own).rate_in_words}."
    if flip:
        yield f"Flipped. {flip_in_words(flip, sitting.sides[0].label)}"
        yield from change_in_words(flip.outcome.change) if flip.outcome.change else ()
    if (outcome := finding.telling) and outcome.run_id:
        yield f"{'Replay' if sitting.recorded else 'Run'} {outcome.run_id}"
        # After a change, the run has no answer to hold the checks against.
        verdicts = () if outcome.state == "changed" else outcome.verdicts
        yield from (f"{_MARKS[one.passed]}: {verdict_in_words(one)}" for one in verdicts)
        yield from (f"Held back: {one}" for one in dict.fromkeys(outcome.held))
        if outcome.output is not None:
            answer = as_text(outcome.output)
            yield f"Answer: {answer[:_LONGEST_ANSWER]}{'…' * (len(answer) > _LONGEST_ANSWER)}"


def _element(tag: str, text: str = "", **attributes: str) -> Element:
    element = Element(tag, {name: _fit(value) for name, value in attributes.items()})
    element.text = _fit(text)
    return element


def _fit(text: str) -> str:
    return _ATTACHMENT.sub("[ [", _UNFIT.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n")))


def _write(name: str, cases: list[Element], path: Path) -> None:
    def count(tag: str) -> str:
        return str(sum(one.find(tag) is not None for one in cases))

    totals = {
        "name": _fit(name),
        "tests": str(len(cases)),
        "failures": count("failure"),
        "errors": count("error"),
    }
    totals["time"] = f"{sum(float(one.attrib['time']) for one in cases):.3f}"
    root = Element("testsuites", totals)
    SubElement(root, "testsuite", totals, skipped=count("skipped")).extend(cases)
    ElementTree.indent(root)
    data = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            # Such as /dev/null or a pipe, which must not be replaced.
            path.write_bytes(data)
        else:
            write_atomically(path, data)
    except OSError as error:
        message = f"{path} could not be written: {reason(error)}. {remedy(error)}."
        raise StudioError("save_failed", message) from None
