"""The parts that add themselves to the window, in the order in which their commands and buttons stand."""

from typing import TYPE_CHECKING

from studio.ui import desktop, menus
from studio.ui.approvals import install as approvals
from studio.ui.batch import install as batch
from studio.ui.canvas import install as canvas
from studio.ui.chat import install as chat
from studio.ui.coverage import install as coverage
from studio.ui.drafting import install as drafting
from studio.ui.drill import install as drill
from studio.ui.editing import install as editing
from studio.ui.history import install as history
from studio.ui.inspector import install as inspector
from studio.ui.keeping import install as keeping
from studio.ui.models import menu as models
from studio.ui.share import install as share
from studio.ui.testing import install as testing
from studio.ui.trace import install as trace
from studio.ui.triggers import install as triggers
from studio.ui.welcome import install as welcome

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    for part in (
        keeping,
        welcome,
        history,
        approvals,
        batch,
        triggers,
        share,
        menus,
        desktop,
        models,
        editing,
        drafting,
        canvas,
        chat,
        drill,
        coverage,
        trace,
        testing,
        inspector,
    ):
        part.install(window)
