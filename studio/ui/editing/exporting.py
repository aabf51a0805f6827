"""Hands the team on show to other programs, as Mermaid."""

from pathlib import Path

from PySide6.QtGui import QGuiApplication

from studio.files import reason, write_atomically
from studio.project import edits
from studio.project.format import MAIN
from studio.project.mermaid import as_markdown, flowchart
from studio.runtime.kinds import CATALOGUE
from studio.ui.canvas.view import Canvas
from studio.ui.dialogs import pick_file, tell, usual_folder
from studio.ui.document import Document


def _chart(document: Document) -> str:
    return flowchart(document.project, document.team_name, CATALOGUE)


def copy_mermaid(document: Document, canvas: Canvas) -> None:
    QGuiApplication.clipboard().setText(_chart(document))
    canvas.announce("Copied as Mermaid. Paste it wherever such diagrams are drawn.")


def save_mermaid(document: Document, canvas: Canvas) -> None:
    def save(path: Path) -> None:
        text = as_markdown(_chart(document)) if path.suffix.lower() == ".md" else _chart(document)
        try:
            write_atomically(path, text.encode())
        except OSError as error:
            tell(
                canvas, "Nothing was saved", f"{path} could not be saved: {reason(error)}. Save it elsewhere."
            )
        else:
            canvas.announce(f"Saved {path.name}.")

    stem = edits.fresh_id(document.name if document.team_name == MAIN else document.team_name, (), "team")
    start = (usual_folder(document.path)) / f"{stem}.mmd"
    pick_file(canvas, "Export Mermaid", start, "Mermaid or Markdown (*.mmd *.md)", save, save=True)
