"""The models that the app offers to download, best first."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit


@dataclass(frozen=True)
class HubFile:
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Offer:
    id: str
    title: str
    publisher: str
    licence: str
    summary: str
    repository: str
    revision: str
    """A commit, so that the checksums hold whatever the publisher uploads later."""
    files: tuple[HubFile, ...]
    """One GGUF file, or the files of a safetensors model, which is converted."""

    @property
    def size(self) -> int:
        """Bytes to download."""
        return sum(file.size for file in self.files)

    @property
    def host(self) -> str:
        return urlsplit(_hub()).netloc.rpartition("@")[2]

    @property
    def needs_converting(self) -> bool:
        return not self.files[0].name.endswith(".gguf")

    def url_of(self, file: HubFile) -> str:
        return f"{_hub()}/{self.repository}/resolve/{self.revision}/{file.name}"


def _hub() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


DEFAULT = Offer(
    id="qwen3-4b",
    title="Qwen3 4B Instruct",
    publisher="Alibaba's Qwen team, packaged by Unsloth",
    licence="Apache-2.0",
    summary="The best choice for a laptop with 8 GB of memory: it writes in many languages and uses tools.",
    repository="unsloth/Qwen3-4B-Instruct-2507-GGUF",
    revision="a06e946bb6b655725eafa393f4a9745d460374c9",
    files=(
        HubFile(
            "Qwen3-4B-Instruct-2507-Q4_K_M.gguf",
            2_497_281_120,
            "3605803b982cb64aead44f6c1b2ae36e3acdb41d8e46c8a94c6533bc4c67e597",
        ),
    ),
)

_GRANITE = Offer(
    id="granite-4-micro",
    title="Granite 4.0 Micro",
    publisher="IBM",
    licence="Apache-2.0",
    summary="A little smaller, and made for office work such as summaries and using tools.",
    repository="ibm-granite/granite-4.0-micro-GGUF",
    revision="ec48475f0c811d812fbfb61975717a9c36eeb652",
    files=(
        HubFile(
            "granite-4.0-micro-Q4_K_M.gguf",
            2_099_502_528,
            "97c417dcc0534b0737c74016fb2af083cb17c3b51eaac621192d23961b7024eb",
        ),
    ),
)

_SMOLLM2_TOKENIZER = (
    HubFile("tokenizer.json", 2_104_556, "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"),
    HubFile(
        "tokenizer_config.json", 3764, "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df"
    ),
)

SMALL = Offer(
    id="smollm2-360m",
    title="SmolLM2 360M Instruct",
    publisher="Hugging Face",
    licence="Apache-2.0",
    summary="Quick on any computer and enough to try a team, but English only and often wrong.",
    repository="HuggingFaceTB/SmolLM2-360M-Instruct",
    revision="a10cc1512eabd3dde888204e902eca88bddb4951",
    files=(
        HubFile("config.json", 846, "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee"),
        *_SMOLLM2_TOKENIZER,
        HubFile(
            "model.safetensors",
            723_674_912,
            "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
        ),
    ),
)

_TINY = Offer(
    id="smollm2-135m",
    title="SmolLM2 135M Instruct",
    publisher="Hugging Face",
    licence="Apache-2.0",
    summary="The smallest download, which shows a team running but is too weak for real work.",
    repository="HuggingFaceTB/SmolLM2-135M-Instruct",
    revision="12fd25f77366fa6b3b4b768ec3050bf629380bac",
    files=(
        HubFile("config.json", 861, "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"),
        *_SMOLLM2_TOKENIZER,
        HubFile(
            "model.safetensors",
            269_060_552,
            "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
        ),
    ),
)

OFFERS = (DEFAULT, _GRANITE, SMALL, _TINY)
