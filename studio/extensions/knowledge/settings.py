"""What a person can choose about Knowledge."""

from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Literal

from studio.extensions.kind import ExtensionSettings
from studio.project.catalogue import later_setting, setting
from studio.project.format import Node
from studio.project.wants import Want


class KnowledgeSettings(ExtensionSettings):
    paths: tuple[str, ...] = setting(
        (),
        "Files and folders",
        "PDF, Word, Excel, CSV, PowerPoint, HTML, text, saved mails and scans. Changes are picked up.",
        editor="paths",
    )
    retrieval: Literal["automatic", "tool"] = setting(
        "automatic",
        "Look things up",
        labels={"automatic": "Before every answer", "tool": "When the agent decides to"},
    )
    about: str = setting(
        "",
        "What the documents are about",
        "Tells the agent when a search is worthwhile.",
        placeholder="Our staff handbook",
        only_if={"retrieval": ("tool",)},
    )
    top_k: int = setting(5, "Passages to find", "More find more, but take longer and cost more.", ge=1, le=50)
    cite: bool = setting(
        True, "Name the sources in the answer", "Leave this off for an answer that goes out, such as a mail."
    )
    match: Literal["hybrid", "words"] = setting(
        "hybrid",
        "Search by",
        labels={"hybrid": "Meaning and words", "words": "Words only"},
        advanced=True,
    )
    scans: Literal["some", "all"] = setting(
        "some",
        "Scans and photos",
        "How many a search stops to read, at a few seconds a page. Index now reads them all.",
        labels={"some": "Up to 20 new pages", "all": "All"},
        advanced=True,
    )
    model: str = setting(
        "",
        "Embedding model",
        "The one on this computer knows only English, and is downloaded from Hugging Face on first use. "
        "Any other is sent all the documents' text.",
        editor="model",
        placeholder="The one on this computer",
        advanced=True,
        only_if={"match": ("hybrid",)},
    )
    later: bool = later_setting()

    @property
    def sources(self) -> list[str]:
        """A blank row must not stand for the project's whole folder."""
        return list(dict.fromkeys(path.strip() for path in self.paths if path.strip()))

    def gap(self) -> str:
        return "Add the files or folders that hold your documents." * (self.later and not self.sources)

    def flaws(self, node: Node) -> Iterator[str]:
        if not (self.sources or self.later):
            yield "has no documents. Add a file or a folder."

    def wants(self) -> list[Want]:
        return [Want("read", path) for path in self.sources]

    def caption(self) -> str:
        names = [PureWindowsPath(path).name or path for path in self.sources]
        return f"{names[0]} +{len(names) - 1}" if len(names) > 1 else "".join(names)
