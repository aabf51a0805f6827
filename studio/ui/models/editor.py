"""The dialog that adds a model to the project, or changes one."""

import contextlib
from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QRadioButton, QTabBar, QWidget

from studio.errors import StepError, StudioError
from studio.project import edits
from studio.project.format import Model, Project
from studio.project.presets import BUILT_IN, OPENAI_COMPATIBLE, PRESETS, REHEARSAL, address_of
from studio.project.prices import Prices, usual_prices
from studio.runtime.connections import Connections
from studio.runtime.runs import Runtime
from studio.ui import theme
from studio.ui.dialogs import Dialog, in_background, tell
from studio.ui.document import Document
from studio.ui.models.fetch import FetchDialog
from studio.ui.models.names import connection_name, price_line, short_name
from studio.ui.models.server_form import ServerForm
from studio.ui.models.tuning import Tuning
from studio.ui.widgets import button, column, combo_box, frame, label, labelled, row, say

NO_KEYRING = (
    "This computer has no working keyring, so the key is kept in memory only. "
    "You will need to enter it again after you quit."
)
_SERVER = "server"
_SOURCES = {
    BUILT_IN: ("Built-in model", "Runs on this computer. No account, and nothing leaves it."),
    _SERVER: ("A provider", "OpenAI, Anthropic, Gemini and others, or your own server, such as Ollama."),
    REHEARSAL: ("Rehearsal", "Instant stand-in answers, for trying the wiring."),
}
_REASONING = {"": "As the provider decides", "low": "Little", "medium": "Some", "high": "Much"}


class ModelDialog(Dialog):
    """Without a name it adds a model, and `use` may put that to use within the same undo step."""

    def __init__(
        self,
        parent: QWidget,
        document: Document,
        runtime: Runtime,
        name: str | None,
        use: Callable[[Project, str], Project] = lambda project, _: project,
        *,
        start: Model | None = None,
    ) -> None:
        super().__init__(parent, "Change the model" if name else "Add a model", 520)
        self._document, self._runtime, self._name, self._use = document, runtime, name, use
        self._connections = Connections(runtime.home, runtime.secrets)
        made = self._connections.made()
        latest = next(reversed(made), Model(provider=OPENAI_COMPATIBLE))
        self._before = start or document.project.models.get(name or "", latest)
        self._priced: Model | None = None
        self.sources = {source: QRadioButton(title) for source, (title, _) in _SOURCES.items()}
        self._about = label(role="hint", wrap=True)
        self._form = ServerForm(self._connections, document.grants)
        self.provider = combo_box()
        self.provider.setMaxVisibleItems(14)
        self._offered = self._connections.offered()
        for connection in self._offered:
            icon = theme.icon("done", "good") if connection in made else theme.icon("plus", "faint")
            self.provider.addItem(icon, connection_name(connection, made))
        self.model = combo_box(editable=True)
        self._price = label(role="hint", wrap=True)
        model = labelled(
            "Model", self.model, "", button("Test and list the models", self._list_models, "link")
        )
        model.addWidget(self._price)
        self._server_page = frame(column(labelled("Provider", self.provider), self._form, model, gap=12))
        self._installed = label(wrap=True)
        self._built_in_page = frame(
            row(self._installed, button("Choose…", self._choose_built_in), margins=(12, 8, 8, 8)), "note"
        )
        self._installed.setSizePolicy(
            self._form.key.sizePolicy().horizontalPolicy(), self._installed.sizePolicy().verticalPolicy()
        )
        self.notice = label(wrap=True)
        self.confirm = button("Use this model", self._save, "primary")
        scope = "For every agent that uses it." if name else "Any agent in this project can then use it."
        self._tuning = Tuning(self._before)
        sources = column(row(*self.sources.values(), None, gap=22), self._about, gap=6)
        main = frame(column(sources, self._server_page, self._built_in_page, gap=14))
        self._pages = {"Model": main, "Abilities": self._abilities(), "Limits and prices": self._tuning}
        self._tabs = QTabBar(expanding=False)
        for title in self._pages:
            self._tabs.addTab(title)
        self.arrange(
            column(label(self.windowTitle(), "title"), label(scope, "hint"), gap=3),
            self._tabs,
            *self._pages.values(),
            self.notice,
            buttons=[None, button("Cancel", self.reject), self.confirm],
        )
        self.confirm.setDefault(True)
        self.sources.get(self._before.provider, self.sources[_SERVER]).setChecked(True)
        self._show_server(self._before if self._before.provider in PRESETS else latest)
        self._form.said.connect(self._say)
        self._form.changed.connect(self._show_price)
        self.model.editTextChanged.connect(self._show_price)
        self.provider.activated.connect(self._choose_provider)
        self._tabs.currentChanged.connect(self._show_page)
        for choice in self.sources.values():
            choice.toggled.connect(self._show_page)
        self.sources[_SERVER].clicked.connect(self._list_if_connected)
        self._show_page()
        self._list_if_connected()

    def _abilities(self) -> QWidget:
        self._pictures = QCheckBox("It reads pictures")
        self._pictures.setChecked(self._before.reads_pictures)
        without = label("If not, it refuses a picture from you, and a tool's chart is only named.", "hint")
        without.setContentsMargins(26, 0, 0, 0)
        self._reasoning = combo_box()
        self._reasoning.addItems(list(_REASONING.values()))
        self._reasoning.setCurrentText(_REASONING[self._before.reasoning])
        hint = "Only for models that can think. More takes longer and costs more."
        thinking = labelled("Thinking before it answers", self._reasoning, hint)
        return frame(column(column(self._pictures, without, gap=2), thinking, gap=16))

    def _source(self) -> str:
        return next(source for source, choice in self.sources.items() if choice.isChecked())

    def _show_server(self, model: Model) -> None:
        same = [at for at, one in enumerate(self._offered) if one.provider == model.provider]
        exact = [at for at in same if address_of(self._offered[at]) == address_of(model)]
        self.provider.setCurrentIndex((exact or same)[-1])
        self._form.show_model(model)
        self.model.clear()
        self.model.setEditText(model.model)
        if typing_area := self.model.lineEdit():
            is_azure = model.provider == "azure"
            typing_area.setPlaceholderText("Your deployment's name" if is_azure else "Choose from the list")

    def _choose_provider(self, at: int) -> None:
        self._show_server(self._offered[at])
        self._list_if_connected()

    def _list_if_connected(self) -> None:
        """An address that only the project names is not called unasked."""
        if self._source() == _SERVER and self._connections.like(self._form.entered()):
            self._list_models()

    def _show_page(self) -> None:
        for at, page in enumerate(self._pages.values()):
            page.setVisible(at == self._tabs.currentIndex())
        self._about.setText(_SOURCES[self._source()][1])
        self._tabs.setTabVisible(1, self._source() == _SERVER)
        self._server_page.setVisible(self._source() == _SERVER)
        self._built_in_page.setVisible(self._source() == BUILT_IN)
        self._show_price()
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
        if (source := self._source()) != _SERVER:
            return self._tuning.applied_to(
                self._before if source == self._before.provider else Model(provider=source)
            )
        return edits.changed(
            self._tuning.applied_to(self._form.entered()),
            model=self.model.currentText().strip(),
            reads_pictures=self._pictures.isChecked(),
            reasoning=list(_REASONING)[self._reasoning.currentIndex()],
        )

    def _show_price(self) -> None:
        if (model := self._entered()) == self._priced:
            return
        self._priced = model

        def show(prices: Prices | None) -> None:
            if model == self._priced:
                self._price.setText(price_line(prices))

        if model.model:
            in_background(self, lambda: usual_prices(model), show, self._failed)
        else:
            self._price.setText("Its price is shown here.")

    def _list_models(self) -> None:
        def listed(names: list[str]) -> None:
            typed = self.model.currentText()
            self.model.clear()
            self.model.addItems(names)
            # The first of a provider's many is as likely to be a speech model as anything.
            self.model.setEditText(typed or (names[0] if len(names) == 1 else ""))

        self._form.test(listed)

    def _failed(self, error: StudioError | StepError) -> None:
        self.confirm.setEnabled(True)
        self._say(error.message)

    def _save(self) -> None:
        model, key = self._entered(), self._form.typed_key
        if wrong := self._tuning.wrong_entry():
            self._tabs.setCurrentIndex(2)
            wrong.setFocus()
            return
        if not self._form.is_sound(model):
            return
        if model.provider not in PRESETS:
            self._finish(model, True)
        elif key:
            self.confirm.setEnabled(False)
            in_background(
                self,
                lambda: self._connections.keep(model, key),
                lambda kept: self._finish(model, kept),
                self._failed,
            )
        else:
            # Not being offered it again is no reason to refuse the model.
            with contextlib.suppress(StudioError):
                self._connections.keep(model, "")
            self._finish(model, True)

    def _finish(self, model: Model, key_kept: bool) -> None:
        document = self._document
        document.grants |= self._form.allowed(model)
        name = self._name or name_for(model, document.project)
        project = edits.changed(document.project, models=document.project.models | {name: model})
        document.edit("change model", self._use(project, name))
        self.accept()
        if not key_kept and (parent := self.parentWidget()):
            tell_key_is_not_kept(parent)

    def _say(self, text: str, role: str = "error") -> None:
        say(self.notice, text, role)
        self.fit()


def name_for(model: Model, project: Project) -> str:
    same = (name for name, known in project.models.items() if known == model)
    return next(same, edits.fresh_id(short_name(model, "model"), project.models))


def tell_key_is_not_kept(parent: QWidget) -> None:
    tell(parent, "The key was not stored", NO_KEYRING)
