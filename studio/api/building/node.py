"""A node of any kind, with its extensions, members and branches; and your own function as one."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self, Unpack

from studio.api.building.declared import Declared
from studio.api.building.extensions import Extension, as_extension
from studio.api.building.mistakes import kind_among, mistake, require_callable
from studio.api.building.naming import name_of
from studio.api.building.part import Options, Part, Stage, holds
from studio.api.runnable import Runnable
from studio.nodes.imported.calls import docstring_of
from studio.nodes.imported.importing import Wrapper
from studio.project import format
from studio.project.catalogue import EXHAUSTED_PORT, NodeDeclaration
from studio.project.edits import fresh_id
from studio.project.problem import suggest
from studio.runtime.kinds import NODES

if TYPE_CHECKING:
    from studio.api.building.assembly import Drawing

_BESIDE = ("name", "model", "members", "use", "branches", *sorted(Options.__optional_keys__))


class Node(Part):
    """A node of any kind, with its settings as in a project file: `Node("template", text="…")`.

    A setting that names a team takes a builder or a function, and one that names a model takes
    `PROVIDER:MODEL`. Unless its kind has a setting of that name, it also takes `name`, `members`, `use`,
    `branches` (what follows each port), and the options of every builder.
    """

    def __init__(self, kind: str, /, **settings: Any) -> None:
        tasks = {name: one for name, one in NODES.items() if one.role == "task"}
        self._kind: NodeDeclaration = kind_among(tasks, kind, "node")
        own = self._kind.settings.model_fields
        keys = (*_BESIDE, *["max_rounds"] * bool(self._kind.own_rounds))
        beside = {key: settings.pop(key) for key in keys if key in settings and key not in own}
        options = {key: value for key, value in beside.items() if key in Options.__optional_keys__}
        super().__init__(beside.get("name", kind), beside.get("model", settings.get("model")), options)
        self._rounds = beside.get("max_rounds", self._kind.own_rounds)
        if self._kind.own_rounds and not (type(self._rounds) is int and 1 <= self._rounds <= 1_000_000):
            raise mistake(f"{self!r} has a wrong setting: max_rounds should be a whole number from 1.")
        self._members = self._as_members(beside.get("members", ()))
        node = format.Node(kind=kind, members=tuple(map(str, range(len(self._members)))))
        self._declared = Declared(self._kind, settings, repr(self), keys, node)
        self._branches = self._as_branches(beside.get("branches", {}))
        self._extensions: list[Extension] = []
        if given := beside.get("use"):
            self.use(*_listed(given, f"{self!r} needs a list for use"))

    def _as_members(self, given: object) -> list[Runnable]:
        if isinstance(given, str | Mapping):
            raise mistake(
                f"{self!r} needs a list of members, and got {given!r:.60}. "
                f"Write {type(self).__name__}(name, [a, b], instructions)."
            )
        members = [as_part(one) for one in _listed(given, f"{self!r} needs a list of members")]
        if bool(members) != self._kind.takes_members:
            what = "cannot have members. Use a Supervisor" if members else "has no members. Give it a list"
            raise mistake(f"{self!r} {what} of agents, functions or other builders.")
        names = [fresh_id(one._words, (), one.name) for one in members if isinstance(one, Part)]
        for twice in (name for name in names if names.count(name) > 1):
            raise mistake(
                f"{self!r} has two members called '{twice}', and could not tell them apart. "
                "Give each its own name, a function as in Function(…, name='other')."
            )
        return members

    def _as_branches(self, given: object) -> dict[str, Runnable]:
        ports = list(self._kind.all_ports(self._declared.settings))
        if self._kind.own_rounds:
            ports.remove(self._kind.ports[-1])
        else:
            ports.remove(EXHAUSTED_PORT)
        if not isinstance(given, Mapping):
            raise mistake(f"{self!r} needs a dict of branches, by port: {', '.join(ports)}.")
        for port in given.keys() - set(ports):
            remedy = suggest(str(port), ports, f"It has: {', '.join(ports)}.")
            raise mistake(f"{self!r} has no port '{port}' to branch from. {remedy}")
        return {port: as_part(stage) for port, stage in given.items()}

    @property
    def extensions(self) -> tuple[Extension, ...]:
        return tuple(self._extensions)

    def use(self, *extensions: object) -> Self:
        """Gives it tools and other extensions, from its next run on.

        A function is a `Tool`, a builder is a team that it may hand a task to, and a text is a kind of
        `Extension`. An object or a class with any of the methods `start()`, `before_message(text)`,
        `after_message(text)`, `on_error(code, message)` and `stop()` has those called around its work.
        """
        if not self._kind.takes_extensions:
            raise mistake(f"{self!r} takes no extensions. Give them to an Agent or a LoopAgent.")
        whole = list(self._extensions)
        for added in map(as_extension, extensions):
            if any(one.name == added.name for one in whole):
                raise mistake(
                    f"{self!r} already uses '{added.name}'. Remove that first, or give this another name."
                )
            if any(holds(team, self) for team in added._declared.teams.values()):
                raise mistake(
                    f"{self!r} cannot use '{added.name}', because it is a part of that. Use another agent."
                )
            whole.append(added)
        self._extensions = whole
        Part._edits += 1
        return self

    def remove(self, extension: object) -> Self:
        """Takes away what `use` was given, or what has this name. A run that has started keeps it."""
        kept = [one for one in self._extensions if not one._is(extension)]
        if len(kept) == len(self._extensions):
            name = extension if isinstance(extension, str) else getattr(extension, "name", name_of(extension))
            used = ", ".join(one.name for one in kept) or "nothing"
            raise mistake(f"{self!r} does not use this '{name}'. Give one of its names: it uses {used}.")
        self._extensions = kept
        Part._edits += 1
        return self

    @property
    def _is_one_node(self) -> bool:
        return self._kind.can_be_attached and not self._branches

    def _inner(self) -> list[Runnable]:
        declared = (self._declared, *(one._declared for one in self._extensions))
        teams = [team for one in declared for team in one.teams.values()]
        return [*self._members, *self._branches.values(), *teams]

    def _draw(self, drawing: "Drawing", model: format.Model | None) -> None:
        drawing.then_node(self, model)


class Function(Node, Wrapper):
    """A function as an agent. Any builder takes a function as it is: this is for a name or for options."""

    def __init__(
        self,
        function: Callable[..., object],
        /,
        *,
        name: str | None = None,
        changes_world: bool = True,
        **options: Unpack[Options],
    ) -> None:
        require_callable(function, name_of(function), (1, 0), "step(input)")
        self._code = function
        summary = " ".join(docstring_of(function).partition("\n\n")[0].split())
        settings = {"description": summary, "name": name or name_of(function), **options}
        super().__init__("function", target=function, changes_world=changes_world, **settings)


def as_part(stage: Stage) -> Runnable:
    if isinstance(stage, Runnable):
        return stage
    if isinstance(stage, Extension):
        raise mistake(f"{stage!r} is no step. Give it to an agent, as in agent.use(…).")
    if isinstance(stage, list | tuple):
        raise mistake(
            "A list is no step. Write Parallel(a, b) for steps together, or Pipeline(a, b) in turn."
        )
    if isinstance(stage, type) and issubclass(stage, Runnable):
        raise mistake(f"{stage.__name__} is a class of builders. Make one, as in {stage.__name__}(…).")
    return Function(stage)


def _listed(given: object, needs: str) -> list[Any]:
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise mistake(f"{needs}, and got {given!r:.60}. Put [ ] around it.")
    return list(given)
