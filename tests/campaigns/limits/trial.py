"""What the campaign knows of one way to reach a limit."""

import sys
from collections.abc import Callable
from typing import NamedTuple

from tests.campaigns.limits.capped import measured
from tests.support.teams import STUDIO, written


class Trial(NamedTuple):
    name: str
    attempt: Callable
    """Takes an empty folder and a size, and gives what was `Measured`."""
    below: int | None
    """The size that must succeed."""
    past: int | None = None
    far: int | None = None
    refusal: str = ""
    """The limit and the remedy, as the user reads them."""
    in_ci: str = ""
    """Which size the short form takes, if any."""
    far_refusal: str = ""
    """Where another limit is met first."""
    grows: bool = False
    """Whether a quarter of `below` is measured too, to show how time grows."""

    def sizes(self):
        quarter = self.below // 4 if self.grows else None
        sizes = {"quarter": quarter, "below": self.below, "past": self.past, "far": self.far}
        return {where: size for where, size in sizes.items() if size is not None}

    def fault(self, where, outcome):
        """Empty if it went as it should."""
        if where in ("quarter", "below"):
            is_right = outcome.code == 0
        else:
            is_right = (
                outcome.code in (1, 2)
                and ((where == "far" and self.far_refusal) or self.refusal) in outcome.said
            )
        if is_right and "Traceback" not in outcome.said:
            return ""
        return f"exit {outcome.code}: {outcome.said[-300:]}"


def studio(folder, command, data, *flags):
    return measured(folder, [*STUDIO, command, written(folder, data), *flags])


def python(folder, code, *arguments):
    """For what only the window does, without the window."""
    script = "import sys, pathlib, studio.errors\ntry:\n    %s\n"
    script += "except studio.errors.StudioError as error:\n    sys.exit(error.message)"
    return measured(folder, [sys.executable, "-c", script % code, *arguments])
