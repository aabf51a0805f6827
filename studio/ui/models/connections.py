"""The Connections page: the providers that this computer can use, their models and their prices."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QHeaderView,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from studio.errors import StepError, StudioError
from studio.project import edits
from studio.project.format import DEFAULT_MODEL, Model
from studio.project.prices import Prices, usual_prices
from studio.runtime.connections import Connections
from studio.runtime.runs import Runtime
from studio.ui import theme
from studio.ui.dialogs import Dialog, ask, in_background
from studio.ui.document import Document
from studio.ui.models.editor import NO_KEYRING, ModelDialog, name_for
from studio.ui.models.names import connection_name, dollars
from studio.ui.models.server_form import ServerForm
from studio.ui.widgets import button, column, frame, label, row, say

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class ConnectionsDialog(Dialog):
    def __init__(self, parent: QWidget, document: Document, runtime: Runtime) -> None:
        super().__init__(parent, "Connections", 820)
        self._document, self._runtime = document, runtime
        self._connections = Connections(runtime.home, runtime.secrets)
        self._offered: list[Model] = []
        self._listing = 0
        self.providers = QListWidget()
        self.providers.setAccessibleName("Providers")
        self.providers.setIconSize(QSize(16, 16))
        self.providers.setFixedWidth(210)
        self.providers.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.providers.currentRowChanged.connect(self._show_provider)
        self._form = ServerForm(self._connections, document.grants)
        self._form.said.connect(self._say)
        self._form.changed.connect(self._clear)
        for field in (self._form.address, self._form.key):
            field.returnPressed.connect(self._connect)
        self._test = button("Test and save", self._connect)
        self._remove = button("Remove", self._ask_to_remove, "danger")
        self._find = button("Find Ollama or LM Studio", self._find_local)
        self.notice = label(wrap=True)
        self._filter = QLineEdit(placeholderText="Search the models")
        self._filter.setAccessibleName("Search the models")
        self._filter.textChanged.connect(self._narrow)
        self.models = _table()
        self.models.itemSelectionChanged.connect(self._allow_use)
        self.models.itemActivated.connect(self._use)
        self._default = QCheckBox("As this project's default")
        self._default.setChecked(True)
        self._confirm = button("Use this model", self._use, "primary")
        prices = label("US dollars for a million tokens, from a price list that may be out of date.", "hint")
        self._list = frame(column(self._filter, self.models, prices, gap=6))
        self._no_list = label("The provider's models appear here once it is connected.", "hint")
        self._no_list.setAlignment(Qt.AlignmentFlag.AlignCenter)
        page = column(self._form, row(self._test, self._remove, None), self.notice, gap=12)
        for rest in (self._list, self._no_list):
            page.addWidget(rest, 1)
        about = label("Where models come from. A connection is offered in all your projects.", "hint")
        self.setMinimumHeight(620)
        self.arrange(
            column(label("Connections", "title"), about, gap=3),
            row(self.providers, page, gap=20),
            buttons=[self._find, None, self._default, button("Close", self.reject), self._confirm],
        )
        self._offer(next(reversed(self._connections.made()), None))
        self._show_provider()

    def _offer(self, chosen: Model | None) -> None:
        self._offered, made = self._connections.offered(), self._connections.made()
        self.providers.blockSignals(True)
        self.providers.clear()
        for connection in self._offered:
            icon = theme.icon("done", "good") if connection in made else theme.icon("plus", "faint")
            item = QListWidgetItem(icon, connection_name(connection, made), self.providers)
            item.setSizeHint(QSize(0, 34))
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, "Connected" * (connection in made))
        known = chosen and self._connections.like(chosen)
        providers = [connection.provider for connection in self._offered]
        self.providers.setCurrentRow(
            self._offered.index(known) if known else providers.index(chosen.provider) if chosen else 0
        )
        self.providers.blockSignals(False)

    def _chosen(self) -> Model:
        return self._offered[self.providers.currentRow()]

    def _show_provider(self) -> None:
        if self._show_chosen():
            self._form.test(self._show_models)

    def _show_chosen(self) -> bool:
        """Whether it is connected."""
        self._form.show_model(self._chosen())
        is_made = self._chosen() in self._connections.made()
        self._remove.setVisible(is_made)
        self._remove.setText("Remove with its key" if self._chosen().key else "Remove")
        return is_made

    def _connect(self) -> None:
        model, key = self._form.entered(), self._form.typed_key

        def save(names: list[str]) -> None:
            listing, said = self._listing, self.notice.text()

            def saved(kept: bool) -> None:
                stayed = listing == self._listing
                self._offer(model if stayed else self._chosen())
                if stayed:
                    self._show_chosen()
                    self._show_models(names)
                    self._say(said, "note")
                if not kept:
                    self._say(f"{said} {NO_KEYRING}", "warning")

            in_background(self, lambda: self._connections.keep(model, key), saved, self._failed)

        self._form.test(save)

    def _show_models(self, names: list[str]) -> None:
        self._listing = listing = self._listing + 1
        connection = self._form.entered()

        def show(prices: list[Prices | None]) -> None:
            if listing != self._listing:
                return
            self.models.clear()
            for name, price in zip(names, prices, strict=True):
                item = QTreeWidgetItem(self.models, [name, *map(dollars, price or (None, None))])
                item.setSizeHint(0, QSize(0, 26))
                for at in (1, 2):
                    item.setTextAlignment(at, _RIGHT)
            self._list.setVisible(bool(names))
            self._no_list.setVisible(not names)
            self._narrow()

        def look_up() -> list[Prices | None]:
            return [usual_prices(edits.changed(connection, model=name)) for name in names]

        in_background(self, look_up, show, self._failed)

    def _clear(self) -> None:
        self._listing += 1
        self.models.clear()
        self._filter.clear()
        self._list.hide()
        self._no_list.show()
        self._allow_use()

    def _narrow(self) -> None:
        words = self._filter.text().casefold().split()
        for item in self.models.findItems("", Qt.MatchFlag.MatchContains):
            item.setHidden(not all(word in item.text(0).casefold() for word in words))
        self._allow_use()

    def _picked(self) -> str | None:
        return next((item.text(0) for item in self.models.selectedItems() if not item.isHidden()), None)

    def _allow_use(self) -> None:
        self._confirm.setEnabled(self._picked() is not None)
        self._default.setVisible(self._picked() is not None)

    def _use(self) -> None:
        if (picked := self._picked()) is None:
            return
        document, model = self._document, edits.changed(self._form.entered(), model=picked)
        name = DEFAULT_MODEL if self._default.isChecked() else None
        self.accept()
        if model.provider == "azure" and (parent := self.parentWidget()):
            # It wants the name of a deployment, which only the user knows.
            ModelDialog(parent, document, self._runtime, name, start=model).open()
            return
        document.grants |= self._form.allowed(model)
        models = document.project.models | {name or name_for(model, document.project): model}
        document.edit("change model", edits.changed(document.project, models=models))

    def _ask_to_remove(self) -> None:
        connection = self._chosen()

        def removed(_: None) -> None:
            self._offer(connection)
            self._show_chosen()
            self._say("The connection and its key were removed." if connection.key else "Removed.", "note")

        def remove() -> None:
            in_background(self, lambda: self._connections.remove(connection), removed, self._failed)

        if not connection.key:
            remove()
            return
        text = "It is deleted from this computer's keyring. Projects that use it will ask for a key again."
        ask(self, "Remove the key?", text, ("Keep it", None), ("Remove the key", remove))

    def _find_local(self) -> None:
        def show(found: list[Model]) -> None:
            self._find.setEnabled(True)
            if found:
                self._offer(found[0])
                self._show_provider()
            else:
                remedy = "Start one (in LM Studio, its server too), or choose it here and enter its address."
                self._say(f"Neither Ollama nor LM Studio answers on this computer. {remedy}", "warning")

        self._find.setEnabled(False)
        self._say("Looking on this computer…", "note")
        in_background(self, self._connections.find_local, show, self._failed)

    def _failed(self, error: StudioError | StepError) -> None:
        self._find.setEnabled(True)
        self._say(error.message, "error")

    def _say(self, text: str, role: str) -> None:
        say(self.notice, text, role)


def _table() -> QTreeWidget:
    table = QTreeWidget()
    table.setAccessibleName("Models")
    table.setRootIsDecorated(False)
    table.setUniformRowHeights(True)
    table.setHeaderLabels(["Model", "Price in", "Price out"])
    table.header().setStretchLastSection(False)
    table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    for at in (1, 2):
        table.setColumnWidth(at, 90)
        table.headerItem().setTextAlignment(at, _RIGHT)
    return table
