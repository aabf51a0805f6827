"""The dialog that adds a model to the project, or changes one."""

import asyncio
from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QRadioButton, QTabBar, QWidget

from studio.errors import StepError, StudioError
from studio.project import edits
from studio.project.check_models import (
    BUILT_IN,
    OPENAI_COMPATIBLE,
    REHEARSAL,
    flaw_of,
    holds_key,
    host_of,
    origin_of,
)
from studio.project.format import Model, Project
from studio.runtime.model_wants import wants_of
from studio.runtime.runs import Runtime
from studio.ui.dialogs import Dialog, in_background, tell
from studio.ui.document import Document
from studio.ui.models.fetch import FetchDialog
from studio.ui.models.names import short_name
from studio.ui.models.tuning import Tuning
from studio.ui.widgets import button, column, combo_box, frame, label, labelled, row, say

_PROVIDERS = {
    BUILT_IN: ("Built-in model", "Runs on this computer. No account, and nothing leaves it."),
    OPENAI_COMPATIBLE: ("A model server", "Ollama, LM Studio, OpenAI or any other that speaks OpenAI's API."),
    REHEARSAL: ("Rehearsal", "Instant stand-in answers, for trying the wiring."),
}
_ADDRESSES = (
    "http://localhost:11434/v1",
    "http://localhost:1234/v1",
    "http://localhost:8080/v1",
    "https://api.openai.com/v1",
    "https://openrouter.ai/api/v1",
)


class ModelDialog(Dialog):
    """Without a name it adds a model, and `use` may put that to use within the same undo step."""

    def __init__(
        self,
        parent: QWidget,
        document: Document,
        runtime: Runtime,
        name: str | None,
        use: Callable[[Project, str], Project] = lambda project, _: project,
    ) -> None:
        super().__init__(parent, "Change the model" if name else "Add a model", 500)
        self._document, self._runtime, self._name, self._use = document, runtime, name, use
        self._before = document.project.models.get(name or "", Model(provider=OPENAI_COMPATIBLE))
        self.providers = {provider: QRadioButton(title) for provider, (title, _) in _PROVIDERS.items()}
        options: list[QWidget] = []
        for provider, choice in self.providers.items():
            about = label(_PROVIDERS[provider][1], "hint", wrap=True)
            about.setContentsMargins(26, 0, 0, 8)
            options += [choice, about]
            choice.toggled.connect(self._show_page)

        self.address = combo_box(editable=True)
        self.address.addItems(_ADDRESSES)
        self.address.setEditText(self._before.base_url)
        if typing_area := self.address.lineEdit():
            typing_area.setPlaceholderText(_ADDRESSES[0])
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.key.setPlaceholderText(
            "Leave empty to keep the stored key" if self._before.key else "Only if the server asks for one"
        )
        self.model = combo_box(editable=True)
        self.model.setEditText(self._before.model if self._before.provider == OPENAI_COMPATIBLE else "")
        self.connect_button = button("List the server's models", self._list_models, "link")
        self._server_page = frame(
            column(
                labelled("Address", self.address),
                labelled("Key", self.key, "Kept in this computer's keyring, never in the project."),
                labelled("Model", self.model, "", self.connect_button),
                gap=12,
            )
        )
        self._installed = label(wrap=True)
        self._built_in_page = frame(
            row(self._installed, button("Choose…", self._choose_built_in), margins=(12, 8, 8, 8)), "note"
        )
        self._installed.setSizePolicy(
            self.key.sizePolicy().horizontalPolicy(), self._installed.sizePolicy().verticalPolicy()
        )
        self.notice = label(wrap=True)
        self.confirm = button("Use this model", self._save, "primary")
        scope = "For every agent that uses it." if name else "Any agent in this project can then use it."
        self._tuning = Tuning(self._before)
        self._main = frame(
            column(frame(column(*options, gap=2)), self._server_page, self._built_in_page, gap=14)
        )
        self._tabs = QTabBar(expanding=False)
        self._tabs.addTab("Model")
        self._tabs.addTab("Limits and prices")
        self._tabs.currentChanged.connect(self._show_page)
        self.arrange(
            column(label(self.windowTitle(), "title"), label(scope, "hint"), gap=3),
            self._tabs,
            self._main,
            self._tuning,
            self.notice,
            buttons=[None, button("Cancel", self.reject), self.confirm],
        )
        self.confirm.setDefault(True)
        self.providers.get(self._before.provider, self.providers[OPENAI_COMPATIBLE]).setChecked(True)

    def _show_page(self) -> None:
        self._main.setVisible(self._tabs.currentIndex() == 0)
        self._tuning.setVisible(self._tabs.currentIndex() == 1)
        self._server_page.setVisible(self.providers[OPENAI_COMPATIBLE].isChecked())
        self._built_in_page.setVisible(self.providers[BUILT_IN].isChecked())
        library = self._runtime.library
        path = library.locate(self._before.model or None if self._before.provider == BUILT_IN else None)
        title = next((model.title for model in library.installed() if model.path == path), path and path.stem)
        self._installed.setText(
            f"In use: {title}" if title else "Not here yet. You will be asked at the first run."
        )
        self._say("")

    def _choose_built_in(self) -> None:
        def chosen() -> None:
            self._before = Model(provider=BUILT_IN)
            self._show_page()

        dialog = FetchDialog(self, self._runtime.library)
        dialog.accepted.connect(chosen)
        dialog.open()

    def _entered(self) -> Model:
        provider = next(provider for provider, choice in self.providers.items() if choice.isChecked())
        if provider != OPENAI_COMPATIBLE:
            return self._before if provider == self._before.provider else Model(provider=provider)
        address = self.address.currentText().strip()
        # A key that was meant for one server must not follow the address to another.
        model = self._before if origin_of(address) == origin_of(self._before.base_url) else Model()
        model = edits.changed(
            model, provider=provider, base_url=address, model=self.model.currentText().strip()
        )
        return (
            Model(**model.model_dump(include=set(Model.model_fields)) | {"key": host_of(address)})
            if self.key.text().strip()
            else model
        )

    def _is_sound(self, model: Model) -> bool:
        if flaw := flaw_of(model):
            self._say(f"This model {flaw}")
        elif holds_key(model):
            self._say(
                "A key or password must not be part of the project. Enter it under Key, and nowhere else."
            )
        return not flaw and not holds_key(model)

    def _list_models(self) -> None:
        model, typed = edits.changed(self._entered(), model="any"), self.key.text().strip()
        if not self._is_sound(model):
            return
        # Only what the user can see here is sent: a key that the file names needs its grant first.
        allowed = all(want in self._document.grants for want in wants_of([model]) if want.kind != "host")

        async def fetch() -> list[str]:
            from studio.providers.listing import list_models
            from studio.providers.network import new_client
            from studio.providers.wire.endpoint import Endpoint

            key = typed or self._runtime.secrets.key_for(model if allowed else Model(base_url=model.base_url))
            async with new_client() as client:
                return await list_models(client, Endpoint(model.base_url, model.model, key, 15))

        self.connect_button.setEnabled(False)
        self._say("Asking the server…", "note")
        in_background(self, lambda: asyncio.run(fetch()), self._listed, self._failed)

    def _listed(self, names: list[str]) -> None:
        typed = self.model.currentText()
        self.model.clear()
        self.model.addItems(names)
        self.model.setEditText(typed or next(iter(names), ""))
        self.connect_button.setEnabled(True)
        self._say(f"Connected. The server has {len(names)} model{'s' * (len(names) != 1)}.", "note")

    def _failed(self, error: StudioError | StepError) -> None:
        self.connect_button.setEnabled(True)
        self._say(f"Supervisor Studio {error.message}")

    def _save(self) -> None:
        model, key = self._tuning.applied_to(self._entered()), self.key.text().strip()
        if wrong := self._tuning.wrong_entry():
            self._tabs.setCurrentIndex(1)
            wrong.setFocus()
            return
        if not self._is_sound(model):
            return
        if model.provider == OPENAI_COMPATIBLE and key:
            self.confirm.setEnabled(False)
            in_background(
                self,
                lambda: self._runtime.secrets.store(model.key, key),
                lambda kept: self._finish(model, kept),
                self._failed,
            )
        else:
            self._finish(model, True)

    def _finish(self, model: Model, key_kept: bool) -> None:
        document = self._document
        typed_key = bool(self.key.text().strip())
        document.grants |= {
            want for want in wants_of([model]) if want.kind == "host" or (want.kind == "key" and typed_key)
        }
        same = (name for name, known in document.project.models.items() if known == model)
        name = self._name or next(same, edits.fresh_id(short_name(model, "model"), document.project.models))
        project = edits.changed(document.project, models=document.project.models | {name: model})
        document.edit("change model", self._use(project, name))
        self.accept()
        if not key_kept and (parent := self.parentWidget()):
            tell_key_is_not_kept(parent)

    def _say(self, text: str, role: str = "error") -> None:
        say(self.notice, text, role)
        self.fit()


def tell_key_is_not_kept(parent: QWidget) -> None:
    tell(
        parent,
        "The key was not stored",
        "This computer has no working keyring, so the key is kept in memory only. "
        "You will need to enter it again after you quit.",
    )
