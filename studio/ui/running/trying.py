"""The commands for trying a team in parts: running one node alone, and pinning its result."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from studio.nodes.input import input_fields
from studio.project.plan import settings_of
from studio.runtime.alone import last_result, surroundings
from studio.runtime.kinds import CATALOGUE, NODES
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import Gave
from studio.ui.commands import Commands
from studio.ui.document import Document
from studio.ui.running.control import Control
from studio.values import Json


class Trying:
    def __init__(
        self,
        parent: QWidget,
        commands: Commands,
        document: Document,
        control: Control,
        runtime: Runtime,
        question: Callable[[], str],
    ) -> None:
        self._parent, self._document, self._control, self._runtime = parent, document, control, runtime
        self._question = question
        add = partial(commands.add, "Run/node", context=True)
        hint = "Run only this node, on what it got in the last run."
        self.alone = add(
            "Run alone",
            partial(control.for_real, self._run_alone),
            "Ctrl+E",
            icon="run",
            hint=hint,
            when=self._node,
        )
        hint = "Have this node give a fixed result instead of running, while you build the rest."
        self.pin = add(
            "Pin result",
            self._toggle,
            "Ctrl+Shift+E",
            icon="pin",
            hint=hint,
            when=self._ports,
            checked=self._pinned,
        )
        add("Change the pinned result…", self._edit_pin, icon="pin", when=self._pinned)

    def _node(self) -> str:
        """The one that is selected, if it does any work."""
        selection = self._document.selection
        node = min(selection.nodes, default="") if len(selection) == 1 else ""
        kind = NODES.get(self._document.team.nodes[node].kind) if node else None
        return node if kind and kind.role == "task" else ""

    def _ports(self) -> tuple[str, ...]:
        node = self._document.team.nodes.get(self._node())
        return NODES[node.kind].ports_with(settings_of(node, CATALOGUE)) if node else ()

    def _pinned(self) -> Gave | None:
        return self._document.pins.get(self._document.team_name, self._node())

    def _run(self) -> Run | None:
        return self._control.watch.real

    def _run_alone(self) -> None:
        from studio.ui.running.alone import AloneDialog

        document, node = self._document, self._node()
        question: Json = {field.name: "" for field in input_fields(document.team)} or self._question()
        given = surroundings(
            document.project, document.team_name, node, self._run(), document.pins.all(), question
        )
        for other in self._parent.findChildren(AloneDialog):
            other.reject()
        AloneDialog(self._parent, document, self._control, self._runtime, node, given).show()

    def _toggle(self) -> None:
        if self._pinned():
            self._document.pins.set(self._document.team_name, self._node(), None)
        else:
            self._edit_pin()

    def _edit_pin(self) -> None:
        from studio.ui.running.pinning import PinDialog

        document, node, run = self._document, self._node(), self._run()
        last = last_result(run, document.project, document.team_name, node) if run else None
        fields = settings_of(document.team.nodes[node], CATALOGUE).result_fields()
        blank = Gave(port=self._ports()[0], value=dict.fromkeys(fields, "") if fields else "")
        gave = self._pinned() or last or blank
        pin = partial(document.pins.set, document.team_name, node)
        PinDialog(self._parent, document.team.title_of(node), gave, pin).open()
