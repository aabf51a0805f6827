"""What a project's models want beyond this computer."""

from collections.abc import Iterable
from pathlib import Path

from studio.project.check_models import BUILT_IN, is_this_computer, origin_of
from studio.project.format import Model
from studio.project.presets import address_of
from studio.project.wants import Want
from studio.runtime.secrets import usual_variable


def wants_of(models: Iterable[Model]) -> list[Want]:
    wants = []
    for model in models:
        if model.provider == BUILT_IN and Path(model.model).is_absolute():
            wants.append(Want("file", model.model))
        if (origin := origin_of(address_of(model))) is None:
            continue
        if not is_this_computer(origin):
            wants.append(Want("host", origin))
        if model.key:
            wants.append(Want("key", model.key, origin))
        if model.key_env and model.key_env != usual_variable(model):
            wants.append(Want("variable", model.key_env, origin))
    return list(dict.fromkeys(wants))
