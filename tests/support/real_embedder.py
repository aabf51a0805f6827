"""The real embedding model, fetched once into .tools and copied to wherever a test wants it."""

import functools
import shutil
from pathlib import Path

from studio.extensions.knowledge.local_model import LocalModel

_CACHE = Path(__file__).parents[2] / ".tools" / "embedder"


@functools.cache
def embedder_folder() -> Path:
    model = LocalModel(_CACHE)
    encoder = model.encoder("now", rehearsal=False)
    assert not isinstance(encoder, str), encoder
    return model.folder


def install_embedder(store: Path) -> Path:
    """`store` is Knowledge's: `home.extensions / "knowledge"`."""
    return shutil.copytree(embedder_folder(), LocalModel(store).folder)
