"""Tells when a team would be doing the same work again."""

import hashlib
import json

from studio.nodes.pieces import markers
from studio.nodes.pieces.matching import text_of
from studio.project.format import DEFAULT_MODEL, Project
from studio.project.presets import BUILT_IN, REHEARSAL
from studio.values import Json, texts_in, well_formed

_SHAPES_ANSWERS = {"provider", "base_url", "model", "reasoning", "reads_pictures", "context_tokens"}
_PATIENCE = {"retries", "timeout"}
_NAMES_A_PLACE = {"file", "folder", "paths"}


def digest(value: Json) -> str:
    return hashlib.sha256(well_formed(json.dumps(value, sort_keys=True)).encode()).hexdigest()


def work_of(project: Project, team: str, value: Json) -> Json:
    """What an answer depends on. None where a stand-in would give it, which must never be kept.

    Any setting that spells the name of a team or a model counts as using it. That may have work repeated,
    but it misses nothing, also in a kind of another package.
    """
    teams: dict[str, Json] = {}
    extensions: dict[str, Json] = {}
    words, is_local = {DEFAULT_MODEL}, False
    waiting = {team}
    while waiting:
        own = project.teams[name := waiting.pop()]
        unimportant: Json = {"policy": _PATIENCE, "nodes": {"__all__": {"policy": _PATIENCE}}}
        teams[name] = own.model_dump(mode="json", exclude=unimportant)
        for node in own.nodes.values():
            attached = {one: project.extensions[one].model_dump(mode="json") for one in node.extensions}
            extensions |= attached
            words |= {own.fallback_of(node), *texts_in([node.settings, attached])}
            is_local |= bool(attached or _NAMES_A_PLACE & node.settings.keys())
        waiting = (words & project.teams.keys()) - teams.keys()
    models = {name: project.models[name] for name in sorted(words & project.models.keys())}
    if project.rehearsal or any(model.provider == REHEARSAL for model in models.values()):
        return None
    shapes = {
        name: one.model_dump(include=_SHAPES_ANSWERS, exclude_defaults=True) for name, one in models.items()
    }
    return {
        "work": digest([team, teams, extensions, shapes, value]),
        "built_in": [model.model for model in models.values() if model.provider == BUILT_IN],
        "is_local": is_local,
        "teams": sorted(teams),
    }


def is_worth_keeping(value: Json, answer: Json) -> bool:
    """An answer that Assemble could not use would otherwise come back in every later run."""
    parts = answer if isinstance(answer, list) else [answer]
    if answer is None or any(isinstance(one, dict) and one.get("error") for one in parts):
        return False
    if (text := text_of(answer)) is None:
        return True
    pieces = [one for one in texts_in(value) if markers.is_marked(one)]
    return markers.place(pieces[0], text).is_sound if len(pieces) == 1 else bool(text.strip())
