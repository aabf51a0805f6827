"""A provider's address and key, and the test that lists its models."""

import os
from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLineEdit

from studio.errors import StepError, StudioError
from studio.project import edits
from studio.project.check_models import flaw_of, holds_key, host_of, origin_of, sample_address
from studio.project.format import Model
from studio.project.presets import OPENAI_COMPATIBLE, PRESETS, address_of
from studio.project.wants import Want
from studio.runtime.connections import Connections, connection_to
from studio.runtime.model_wants import wants_of
from studio.runtime.secrets import usual_variable
from studio.ui.dialogs import in_background
from studio.ui.widgets import column, labelled


class ServerForm(QFrame):
    said = Signal(str, str)
    """A notice and its role."""
    changed = Signal()
    """What was listed no longer belongs to what is entered."""

    def __init__(self, connections: Connections, grants: set[Want]) -> None:
        super().__init__()
        self._connections, self._grants = connections, grants
        self._shown = Model(provider=OPENAI_COMPATIBLE)
        self._asked = 0
        self.address = QLineEdit()
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.address.textEdited.connect(self._change)
        self.key.textEdited.connect(self._change)
        self.setLayout(
            column(
                labelled("Address", self.address),
                labelled("Key", self.key, "Goes to this computer's keyring, never into a project."),
                gap=12,
            )
        )

    @property
    def typed_key(self) -> str:
        return self.key.text().strip()

    def show_model(self, model: Model) -> None:
        self._shown = model
        self.address.setText(address_of(model))
        self.address.setCursorPosition(0)
        self.address.setPlaceholderText(sample_address(model.provider))
        self.key.clear()
        self._change()

    def entered(self) -> Model:
        model = connection_to(self._shown.provider, self.address.text())
        # A key that was meant for one server must not follow the address to another.
        if origin_of(address_of(model)) == origin_of(address_of(self._shown)):
            model = edits.changed(self._shown, base_url=model.base_url)
        if self.typed_key:
            declared = model.model_dump(include=set(Model.model_fields))
            return Model(**declared | {"key": host_of(address_of(model))})
        if not (model.key or model.key_env) and (known := self._connections.like(model)):
            return edits.changed(model, key=known.key)
        return model

    def allowed(self, model: Model) -> set[Want]:
        """What the user can see here, or set up earlier. A key that only the file names needs its grant."""
        own_key = bool(self.typed_key) or (self._connections.like(model) or Model()).key == model.key
        return {want for want in wants_of([model]) if want.kind == "host" or (want.kind == "key" and own_key)}

    def is_sound(self, model: Model) -> bool:
        if flaw := flaw_of(model):
            self.said.emit(f"This model {flaw.replace(' (base_url)', '')}", "error")
        elif holds_key(model):
            message = (
                "A key or password must not be part of the project. Enter it under Key, and nowhere else."
            )
            self.said.emit(message, "error")
        return not flaw and not holds_key(model)

    def test(self, listed: Callable[[list[str]], object]) -> None:
        model, typed = edits.changed(self.entered(), model="any"), self.typed_key
        if not self.is_sound(model):
            return
        if not set(wants_of([model])) <= self._grants | self.allowed(model):
            model = connection_to(model.provider, address_of(model))
        self._asked = asked = self._asked + 1

        def done(names: list[str]) -> None:
            if asked == self._asked:
                self.said.emit(_connected(model, len(names)), "note")
                listed(names)

        def failed(error: StudioError | StepError) -> None:
            if asked == self._asked:
                self.said.emit(_in_this_window(error, model), "error")

        self.said.emit(f"Asking {host_of(address_of(model))}…", "note")
        in_background(self, lambda: self._connections.models_at(model, typed), done, failed)

    def _change(self) -> None:
        self._asked += 1
        model = self.entered()
        variable = model.key_env or usual_variable(model)
        if model.key and not self.typed_key:
            hint = "Leave empty to keep the stored key"
        elif variable and os.environ.get(variable):
            hint = f"Leave empty to use {variable}"
        elif PRESETS[model.provider].price_list:
            hint = f"Paste the key from your {PRESETS[model.provider].title} account"
        else:
            hint = "Only if the server asks for one"
        self.key.setPlaceholderText(hint)
        self.changed.emit()
        self.said.emit("", "note")


def _connected(model: Model, count: int) -> str:
    if model.provider == "azure":
        return "Connected. Azure lists kinds of models: as the model, enter the name of your deployment."
    if not count:
        return "Connected, but the server has no models yet. Download or load one there."
    return f"Connected. The server has {count} model{'s' * (count != 1)}."


def _in_this_window(error: StudioError | StepError, model: Model) -> str:
    """A step's remedies lead to this very form."""
    if error.code in ("key_missing", "model_key_missing"):
        return f"{host_of(address_of(model))} needs a key. Enter it under Key."
    message = error.message.replace(", or choose another model.", ".")
    return f"Supervisor Studio {message}" if isinstance(error, StepError) else message
