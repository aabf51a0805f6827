"""Compiles builders to a project: draws each team, and gives names to models, extensions and code."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from studio.api.building import naming
from studio.api.building.borrowing import borrowed
from studio.api.building.declared import Declared
from studio.api.building.extensions import Extension
from studio.api.building.mistakes import mistake, role_of
from studio.api.building.node import Node
from studio.api.building.part import Part
from studio.api.building.pipeline import Parallel, Pipeline
from studio.api.moving import relative, seen_from
from studio.api.runnable import Assembled, Runnable
from studio.project import format
from studio.project.catalogue import REFUSAL_PORTS
from studio.project.edits import changed, fresh_id, new_project
from studio.project.format import DEFAULT_MODEL, MAIN, Model
from studio.runtime.job import Job
from studio.runtime.project_paths import with_paths
from studio.values import Json

_INPUT, _OUTPUT = "input", "output"


def assembled(root: Part, file: Path | None = None) -> Assembled:
    """With a `file`, it is for saving there."""
    try:
        assembly = Assembly(root, file, root._model)
    except RecursionError:
        raise mistake(f"{root!r} is nested too deeply. Give one Pipeline all the stages instead.") from None
    if DEFAULT_MODEL not in assembly.models and assembly.first_model:
        # Other commands and the canvas look for a model of that name.
        assembly = Assembly(root, file, assembly.first_model)
    project = changed(
        new_project(),
        name=root._title,
        description=root._description,
        models={DEFAULT_MODEL: assembly.default} | assembly.models,
        extensions=assembly.extensions,
        teams=assembly.teams,
    )
    if file:
        # In code a relative path starts from the working folder, and in a file from that file's.
        project = with_paths(project, lambda mention: seen_from(file.parent, mention, Path.cwd() / "project"))
    return Assembled(project, objects=assembly.objects, untrusted_parts=tuple(assembly.untrusted))


class Assembly:
    def __init__(self, root: Part, file: Path | None, default: Model | None) -> None:
        self.default = default or new_project().models[DEFAULT_MODEL]
        self.first_model: Model | None = None
        self.models: dict[str, Model] = {}
        self.extensions: dict[str, format.Extension] = {}
        self.teams: dict[str, format.Team] = {}
        self.objects: dict[str, object] = {}
        self.untrusted: list[tuple[Job, Path | None]] = []
        self._file = file
        self._drawn: dict[tuple[int, str], str] = {}
        self._wishes: dict[str, str] = {}
        self._nameless: set[str] = set()
        self._targets: dict[object, naming.Found] = {}
        is_bare = isinstance(root, Pipeline) and not (root._policy.timeout or root._policy.optional)
        self._draw(MAIN, root, None, nested=isinstance(root, Pipeline) and not is_bare)

    def _draw(self, name: str, part: Part, model: Model | None, nested: bool = False) -> None:
        self.teams[name] = format.Team()
        drawing = Drawing(self)
        if nested and isinstance(part, Pipeline):
            # A time limit for the whole of it belongs to a node.
            drawing.take(part._fields)
            drawing.then(part, model)
        else:
            part._draw(drawing, model)
        policy = format.Defaults()
        if isinstance(part, Pipeline):
            fallback = self.model(part._fallback) if part._fallback else ""
            policy = format.Defaults(retries=part._policy.retries, fallback_model=fallback)
        self.teams[name] = drawing.finished(policy)

    def team(self, part: Runnable, model: Model | None) -> str:
        if (key := (id(part), repr(model))) not in self._drawn:
            if isinstance(part, Part):
                self._drawn[key] = fresh_id(part._words, self.teams, "team")
                self._draw(self._drawn[key], part, model)
            else:
                self._drawn[key] = borrowed(part._assembled(), self)
        return self._drawn[key]

    def model(self, model: Model) -> str:
        known = {DEFAULT_MODEL: self.default} | self.models
        name = next((name for name, other in known.items() if other == model), None)
        name = name or fresh_id(model.model or model.provider, known, "model")
        self.models[name] = model
        return name

    def extension(self, extension: Extension, model: Model | None) -> str:
        settings = self.settings(extension._declared, model, extension.name)
        return self.added(
            extension.name, format.Extension(kind=extension._declared.kind.name, settings=settings)
        )

    def added(self, wish: str, extension: format.Extension) -> str:
        for name, other in self.extensions.items():
            if self._wishes[name] == wish and other == extension:
                return name
        name = fresh_id(wish, self.extensions, extension.kind)
        self.extensions[name], self._wishes[name] = extension, wish
        return name

    def settings(self, declared: Declared, model: Model | None, user: str) -> dict[str, Any]:
        """Only those that differ from the kind's defaults."""
        fields, values = declared.kind.settings.model_fields, dict(declared.plain)
        in_use = {label for label, _ in declared.settings.holding("model")}
        for key, field in fields.items():
            if role_of(declared.kind, key) != "model" or (field.title or key) not in in_use:
                continue
            if field.default == DEFAULT_MODEL:
                chosen = declared.models.get(key) or model or self.default
                self.first_model = self.first_model or chosen
                values[key] = self.model(chosen)
            elif key in declared.models:
                values[key] = self.model(declared.models[key])
        values |= {key: self.team(part, model) for key, part in declared.teams.items()}
        for key, code in declared.code.items():
            values[key], folder = self._found(code, user)
            values["folder"] = self.folder(folder) if folder else ""
        return {key: values[key] for key in fields if key in values and values[key] != fields[key].default}

    def folder(self, folder: Path) -> str:
        """Of a module."""
        return "" if self._file and relative(folder, self._file.parent) == "." else self.path(folder)

    def path(self, path: Path) -> str:
        """What is saved can be moved, together with all that it names."""
        return relative(path, Path.cwd()) if self._file else str(path)

    def _found(self, code: Any, user: str) -> naming.Found:
        key = (id(code.__self__), code.__func__) if inspect.ismethod(code) else id(code)
        if key not in self._targets:
            found = naming.found_for_saving(code, user) if self._file else naming.found_for_running(code)
            if found is None or (found.target in self.objects and not self._file):
                self._nameless.add(whose := fresh_id(user, self._nameless, "code"))
                found = naming.Found(f"program:<{whose}>.{naming.name_of(code)}", None)
            self._targets[key], self.objects[found.target] = found, code
        return self._targets[key]


class _End(NamedTuple):
    origin: str
    required: bool = False


class Drawing:
    """One team, which grows stage by stage from its Input."""

    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._nodes = {
            _INPUT: format.Node(kind="input", title="Input"),
            _OUTPUT: format.Node(kind="output", title="Output"),
        }
        self._numbers: dict[str, int] = {}
        """The last one given to each name, so that a thousand namesakes need not each count from two."""
        self._edges: list[format.Edge] = []
        self._ends = [_End(_INPUT)]
        """Where the next stage gets its values from."""
        self._refusals: list[_End] = []
        """What goes to the Output, past all later stages."""

    def take(self, fields: list[Json]) -> None:
        if fields:
            self._nodes[_INPUT] = changed(self._nodes[_INPUT], settings={"fields": fields})

    def then(self, stage: Runnable, model: Model | None) -> None:
        if isinstance(stage, Node | Parallel):
            stage._draw(self, model)
        else:
            self._join(self._ends, node := self._as_one(stage, model))
            self._ends = [_End(node)]

    def then_together(self, branches: Sequence[Runnable], model: Model | None) -> None:
        nodes = [self._as_one(branch, model) for branch in branches]
        for node in nodes:
            self._join(self._ends, node)
        # Or the next stage would run although an approval in one branch was rejected.
        self._ends = [_End(node, not self._nodes[node].policy.optional) for node in nodes]

    def then_node(self, part: Node, model: Model | None) -> None:
        before, node, kind = self._ends, self._node(part, model), part._kind
        self._join(before, node)
        if kind.own_rounds:
            if len(before) > 1 or before[0].origin == _INPUT or "." in before[0].origin:
                raise mistake(
                    f"{part!r} sends work back to the stage before it. Put one agent or Pipeline there."
                )
            self._join([_End(f"{node}.{kind.ports[-1]}")], before[0].origin, max_rounds=part._rounds)
        onward = [*part._declared.settings.own_ports(), *kind.ports[:1]]
        self._ends = [
            _End(node if port == "out" else f"{node}.{port}") for port in onward if port not in part._branches
        ]
        for port, stage in part._branches.items():
            self._join([_End(f"{node}.{port}")], branch := self._as_one(stage, part._model or model))
            (self._refusals if port in REFUSAL_PORTS else self._ends).append(_End(branch))

    def finished(self, policy: format.Defaults) -> format.Team:
        if self._refusals and any(end.required for end in self._ends):
            # A required edge that is skipped would take the Output with it.
            self.then_node(Node("template", name="results"), None)
        self._join([*self._ends, *self._refusals], _OUTPUT)
        nodes = {name: node for name, node in self._nodes.items() if name != _OUTPUT}
        return format.Team(
            policy=policy, nodes=nodes | {_OUTPUT: self._nodes[_OUTPUT]}, edges=tuple(self._edges)
        )

    def _join(self, ends: Sequence[_End], node: str, **more: Json) -> None:
        self._edges += [
            format.Edge.model_validate({"from": end.origin, "to": node, "required": end.required} | more)
            for end in ends
        ]

    def _as_one(self, stage: Runnable, model: Model | None) -> str:
        if isinstance(stage, Node) and stage._is_one_node:
            return self._node(stage, model)
        team = self._assembly.team(stage, model)
        node = format.Node(kind="team", settings={"team": team})
        if not isinstance(stage, Part):
            project = stage._assembled().project
            return self._add(team, changed(node, title=project.name or team, description=project.description))
        own = stage._policy if isinstance(stage, Pipeline) else format.Policy()
        policy = format.Policy(timeout=own.timeout, optional=stage._policy.optional)
        return self._add(
            stage._words, changed(node, title=stage._title, description=stage._description, policy=policy)
        )

    def _node(self, part: Node, model: Model | None) -> str:
        assembly, model = self._assembly, part._model or model
        node = format.Node(
            kind=part._kind.name,
            title=part._title,
            description=part._description,
            settings=assembly.settings(part._declared, model, part.name),
            policy=changed(
                part._policy, fallback_model=assembly.model(part._fallback) if part._fallback else ""
            ),
            extensions=tuple(assembly.extension(one, model) for one in part._extensions),
        )
        name = self._add(part._words, node)
        self._nodes[name] = changed(node, members=tuple(self._as_one(one, model) for one in part._members))
        return name

    def _add(self, wish: str, node: format.Node) -> str:
        name = stem = fresh_id(wish, (), node.kind)
        while name in self._nodes:
            number = self._numbers[stem] = self._numbers.get(stem, 1) + 1
            name = f"{stem}_{number}"
        self._nodes[name] = node
        return name
