"""Fixes for what templates and conditions name. The core says what is wrong only in its message."""

import re
from collections.abc import Callable

from studio import _core
from studio.project import uses
from studio.project.braces import as_prose
from studio.project.catalogue import Editor
from studio.project.check_choices import with_choice
from studio.project.expressions import PATH, STRING, tags_in
from studio.project.fix_wiring import connect
from studio.project.fixing import Case, Fix
from studio.project.format import Project
from studio.project.plan import settings_of, upstream_of
from studio.project.problem import surely_meant
from studio.project.readable import Reader, nodes_before

_READING = ("template", "condition")


def _before(case: Case) -> list[str]:
    reader = Reader(case.team_name, case.node_id, case.edge if case.problem.edges else None)
    return nodes_before(case.team, reader)[:200]


def _with_uses(case: Case, rewrite: uses.Rewrite) -> Project:
    return case.with_texts(
        lambda text, editor: uses.rewritten(text, editor, rewrite) if editor in _READING else text
    )


def _with_word(case: Case, wrong: str, right: str) -> Project:
    """Leaves the prose of templates alone, and quoted text too."""

    def in_expression(text: str) -> str:
        return re.sub(rf"(?s)({STRING})|(?<![\w.]){wrong}\b", lambda found: found[1] or right, text)

    def change(text: str, editor: Editor) -> str:
        for tag in reversed(list(tags_in(text))) if editor == "template" else ():
            text = text[: tag.start] + in_expression(text[tag.start : tag.end]) + text[tag.end :]
        return in_expression(text) if editor == "condition" else text

    return case.with_texts(change)


def _mention(case: Case) -> Fix | None:
    if not (found := re.search(r" names (?:results|details)\.(.+?), but ", case.problem.message)):
        return None
    named, team = found[1], case.team
    if named not in team.nodes:
        aliases = {alias: one for one in _before(case) for alias in (team.title_of(one).lower(), one)}
        meant = aliases.get(named.lower()) or surely_meant(named, dict.fromkeys(aliases.values()))
        if meant is None:
            return _drop(case, named)
        return Fix(
            f"Use {team.title_of(meant)}",
            lambda: _with_uses(case, lambda use: use.renamed(1, meant) if use.node == named else None),
        )
    attached = {one for node in team.nodes.values() for one in node.attached}
    kind = case.catalogue.nodes.get(team.nodes[named].kind)
    is_later = case.node_id in (named, *upstream_of(team, named, by_loops=False))
    if (
        kind
        and kind.ports
        and not is_later
        and case.node.kind != "input"
        and not attached & {named, case.node_id}
    ):
        return connect(case, named, case.node_id)
    return _drop(case, named)


def _drop(case: Case, named: str) -> Fix | None:
    """Only where the placeholders hold nothing else."""

    def without(text: str) -> str:
        for tag in reversed(list(tags_in(text))):
            if (use := uses.sole_use(text[tag.start : tag.end])) and use.node == named:
                text = text[: tag.start] + text[tag.end :]
        return text

    project = case.rewritten("template", without)
    texts = uses.texts_of(project.teams[case.team_name].nodes[case.node_id], case.catalogue)
    if project == case.project or any(use.node == named for text in texts for use in uses.uses_in(*text)):
        return None
    return Fix("Remove the placeholder", lambda: project)


def _field(case: Case) -> Fix | None:
    if not (found := re.search(r" names (\S+), but .* Did you mean '(.+)'\?$", case.problem.message)):
        return None
    wrong, meant = tuple(found[1].split(".")), found[2]

    def rewrite(use: uses.Use) -> str | None:
        return use.renamed(len(wrong) - 1, meant) if use.path[: len(wrong)] == wrong else None

    return Fix(f"Use '{meant}'", lambda: _with_uses(case, rewrite))


def _choice(case: Case) -> Fix | None:
    wrong = case.problem.name
    if (meant := surely_meant(wrong, case.problem.known)) is None:
        return None
    return Fix(
        f"Use '{meant}'", lambda: case.rewritten("condition", lambda text: with_choice(text, wrong, meant))
    )


def _template(case: Case) -> Fix | None:
    if found := re.search(r"it uses '(\w+)', but the only names", case.problem.message):
        wrong, before = found[1], _before(case)
        if meant := surely_meant(wrong, dict.fromkeys([*uses.ROOTS, *before])):
            right = meant if meant in uses.ROOTS else f"results.{meant}"
            words = {"input": "what arrives", "request": "the question"}.get(meant, case.team.title_of(meant))
            return Fix(f"Use {words}", lambda: _with_word(case, wrong, right))
    if case.problem.edges:
        return None
    broken = [
        text for _, text in settings_of(case.node, case.catalogue).holding("template") if not _compiles(text)
    ]
    # A placeholder that lacks only its end is not meant as text.
    mended = {
        text: as_prose(text)
        for text in broken
        if not re.search(rf"\{{\{{\s*{PATH}\s*\}}?(?![\w.|}}\[ ])", text)
    }
    if not broken or len(mended) < len(set(broken)) or not all(map(_compiles, mended.values())):
        return None
    return Fix(
        "Keep the braces as text", lambda: case.rewritten("template", lambda text: mended.get(text, text))
    )


def _compiles(template: str) -> bool:
    try:
        _core.Template(template)
    except ValueError:
        return False
    return True


FIXES: dict[str, Callable[[Case], Fix | None]] = {
    "not_upstream": _mention,
    "unknown_field": _field,
    "unknown_choice": _choice,
    "bad_template": _template,
}
