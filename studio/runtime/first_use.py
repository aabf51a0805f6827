"""Works out which built-in models must be fetched before a job can run."""

from studio.errors import StudioError
from studio.providers.builtin.catalogue import DEFAULT, OFFERS, Offer
from studio.providers.builtin.library import Library
from studio.runtime.job import Job


def missing_offers(job: Job, library: Library) -> list[tuple[str, Offer]]:
    """Each name that the project uses but this computer lacks, with what to fetch for it."""
    offers = {offer.id: offer for offer in OFFERS} | {"": DEFAULT}
    # A named model comes first, because once fetched it also serves where none is named.
    names = [name for name in sorted(job.built_in_models, reverse=True) if not library.locate(name or None)]
    for name in names:
        if name not in offers:
            known = ", ".join(offer.id for offer in OFFERS)
            message = f"The built-in model '{name}' does not exist. Choose a GGUF file, or one of: {known}."
            raise StudioError("model_missing", message)
    return [(name, offers[name]) for name in names]


def describe(offer: Offer) -> str:
    return (
        f"{offer.title} by {offer.publisher} ({offer.licence}), {size_in_words(offer.size)} from {offer.host}"
    )


def size_in_words(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
