"""Turns texts into vectors, through the route that OpenAI and its imitators share."""

import math
from collections.abc import Iterator, Sequence

import httpx

from studio.errors import StepError
from studio.providers.wire import exchange, failures
from studio.providers.wire.endpoint import Endpoint

BATCH_TEXTS = 64
"""Gemini takes 100, the fewest among the providers."""
_BATCH_BYTES = 250_000
"""OpenAI takes 300,000 tokens at once, and no token is shorter than a byte."""
_NO_ROUTE = (
    r"(not|n't) (support|implement)\w* (for )?embed|--embeddings|not (an embedding|.*generate embed)|pooling"
)


async def embed(client: httpx.AsyncClient, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
    """One vector for each text, in their order."""
    vectors: list[list[float]] = []
    for batch in _batches(texts):
        vectors += await _embed(client, endpoint, batch)
    if len(set(map(len, vectors))) > 1:
        raise failures.not_a_model_server(endpoint)
    return vectors


def _batches(texts: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        length = len(text.encode(errors="replace"))
        if batch and (len(batch) == BATCH_TEXTS or size + length > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(text or " ")  # Servers refuse empty text.
        size += length
    if batch:
        yield batch


async def _embed(client: httpx.AsyncClient, endpoint: Endpoint, texts: list[str]) -> list[list[float]]:
    try:
        answer = await exchange.document(
            client, endpoint, "/embeddings", {"model": endpoint.model, "input": texts}
        )
    except failures.Refusal as refusal:
        if refusal.mentions(_NO_ROUTE):
            raise StepError(
                "no_embeddings",
                f'gets no embeddings from the model "{endpoint.model}" at {endpoint.place}.{refusal.quote} '
                "Choose an embedding model.",
            ) from None
        raise
    try:
        # Gemini leaves out an index of 0.
        rows = sorted(answer["data"], key=lambda row: row.get("index") or 0)
        vectors = [[float(number) for number in row["embedding"]] for row in rows]
    except (*exchange.WRONG_SHAPE, OverflowError):
        raise failures.not_a_model_server(endpoint) from None
    if len(vectors) != len(texts) or not all(vector and math.isfinite(sum(vector)) for vector in vectors):
        raise failures.not_a_model_server(endpoint)
    return vectors
