"""Adds the Share menu to the window. Nothing of the server is loaded until it is asked for."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.ui.share.serving import Serving
    from studio.ui.window import Window


def install(window: "Window") -> None:
    serving: Serving | None = None

    def serve() -> None:
        from studio.ui.share.serve_dialog import ServeDialog, badge_for
        from studio.ui.share.serving import Serving

        nonlocal serving
        if serving is None:
            serving = Serving(window)
            serving.changed.connect(window.commands.refresh)
            window.bar.add_tools(badge_for(serving, serve), anywhere=True)
        ServeDialog(window, serving, show_snippets).open()

    def show_snippets() -> None:
        from studio.ui.share.snippets_dialog import SnippetsDialog

        SnippetsDialog(window, serving, serve).open()

    add = window.commands.add
    hint = "Offer it to a browser and to other programs"
    add("Share/serve", "Serve this team…", serve, icon="http", hint=hint, anywhere=True)
    add(
        "Share/serve",
        "Stop serving",
        lambda: serving.stop() if serving else None,
        icon="stop",
        when=lambda: serving and serving.offer,
        anywhere=True,
    )
    hint = "Lines to copy for the terminal, Python, curl, MCP and A2A"
    add("Share/serve", "Use it from a program…", show_snippets, icon="python", hint=hint, anywhere=True)
