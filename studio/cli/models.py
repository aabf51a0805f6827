"""--model: the models that the user has chosen in place of a project's, and what choosing them grants."""

from studio.cli.options import Chosen, Options
from studio.cli.output import say
from studio.cli.settings import FLAG
from studio.errors import StudioError
from studio.project.check_models import host_of
from studio.project.edits import changed
from studio.project.format import DEFAULT_MODEL, Model, Project
from studio.project.overrides import EVERY, Choice, by_name, model_from, stated, with_models
from studio.project.presets import PRESETS, address_of
from studio.project.prices import is_free
from studio.project.wants import Want
from studio.runtime.home import Home
from studio.runtime.model_wants import wants_of


def overridden(project: Project, options: Options) -> Project:
    if not options.chosen:
        return project
    from studio.runtime.key_names import known_names

    for name, one in options.chosen.items():
        try:
            with_models(project, {name: one.choice})
        except StudioError as error:
            # A setting outlasts one project, and the next need not have a model of that name.
            if error.code != "unknown_model" or one.source == FLAG:
                raise StudioError(error.code, f"{one.source}: {error.message}") from None
            say(f"warning: {one.source}: {error.message}")
    chosen = _for_each_model(project, options)
    models = with_models(project, {name: one.choice for name, one in chosen.items()}).models.copy()
    stored = known_names(Home.find())
    for name, one in chosen.items():
        model, host = models[name], host_of(address_of(models[name]))
        if _has_typed_address(one, model) and not (model.key or model.key_env) and host in stored:
            models[name] = changed(model, key=host)
    return changed(project, models=models, chosen_models=tuple(sorted({*project.chosen_models, *chosen})))


def as_chosen_for(earlier: Project, project: Project) -> Project:
    """With the models that were chosen for an earlier run of it."""
    if not earlier.chosen_models:
        return project
    kept = {name: model for name, model in earlier.models.items() if name in earlier.chosen_models}
    return changed(project, models=project.models | kept, chosen_models=earlier.chosen_models)


def typed_wants(project: Project, options: Options) -> list[Want]:
    """Of an overridden project. An address or a key that only the project names is not among them."""
    typed = []
    for name, one in _for_each_model(project, options).items():
        if name in project.chosen_models and _has_typed_address(one, model := project.models[name]):
            own = stated(one.choice)
            key = own.key or model.key * (model.key == host_of(address_of(model)))
            typed.append(changed(own, provider=own.provider or model.provider, key=key))
    return wants_of(typed)


def stays_here(choice: Choice) -> bool:
    """Whether it is a model of this computer's, at its provider's usual address."""
    try:
        model = model_from(choice)
    except StudioError:
        return False
    is_local = model.provider not in PRESETS or is_free(model)
    return isinstance(choice, str) and is_local and not model.base_url and not wants_of([model])


def _for_each_model(project: Project, options: Options) -> dict[str, Chosen]:
    known = (*project.models, DEFAULT_MODEL, EVERY)
    return by_name(project, {name: one for name, one in options.chosen.items() if name in known})


def _has_typed_address(chosen: Chosen, model: Model) -> bool:
    own = stated(chosen.choice)
    return not chosen.is_found and bool(own.base_url or (own.provider and not model.base_url))
