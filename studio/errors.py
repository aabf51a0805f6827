"""The two errors that are written for a user to read."""


class StudioError(Exception):
    """Something the user can put right. The message is whole sentences: the cause, then the remedy."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class StepError(Exception):
    """A failure inside a step.

    The message has no subject, because the runtime puts the node's title before it:
    "could not reach the model server at localhost:11434. Start it, or choose another model."
    """

    def __init__(
        self,
        code: str,
        message: str,
        *,
        retryable: bool = False,
        retry_after: float | None = None,
        in_doubt: bool = False,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.retryable = retryable
        self.retry_after = retry_after
        """Seconds that the server asked us to wait."""
        self.in_doubt = in_doubt
        """What was asked may have been done all the same."""
        self.before_work = False
        """The request was never sent, or was turned away, so nothing was billed."""
