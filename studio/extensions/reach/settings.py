"""The settings that say where a model may go, and how much it may fetch."""

from collections.abc import Iterator
from typing import Any

from studio.extensions.desk import Desk
from studio.extensions.kind import ExtensionSettings
from studio.extensions.parts import part_length_setting
from studio.extensions.reach.guard import Guard, Site, is_plainly_private, site_in
from studio.project.catalogue import Settings, setting
from studio.project.format import Node
from studio.project.wants import Want


class _Sites(Settings):
    sites: tuple[str, ...] = setting(
        (), "Only these sites", "With their subdomains. With none, any public site.", row="site"
    )


class ReachSettings(ExtensionSettings, _Sites):
    private_servers: tuple[str, ...] = setting(
        (),
        "Private servers",
        "This computer and your own network are out of reach, except these, such as localhost:8080.",
        row="server",
        advanced=True,
    )
    timeout: float = setting(30.0, "Seconds to wait for the answer", gt=0, le=3600, advanced=True)
    max_megabytes: int = setting(10, "Largest answer, in MB", ge=1, le=25, advanced=True)
    part_length: int = part_length_setting()

    def guard(self) -> Guard:
        return Guard(_sites_in(self.sites) if self.sites else None, _sites_in(self.private_servers))

    def flaws(self, node: Node) -> Iterator[str]:
        lists = (("site", self.sites, "example.com"), ("private server", self.private_servers, "nas:8080"))
        for what, lines, example in lists:
            for number, line in enumerate(lines, 1):
                if site_in(line) is None:
                    yield (
                        f"has no valid name for {what} no. {number}. "
                        f"Enter one such as {example}, without a path, or remove the row."
                    )
        for site in _sites_in(self.sites):
            if is_plainly_private(site.host) and site not in self.guard().private:
                yield f"has {site} among its sites, which is not public. Move it to 'Private servers'."

    def wants(self) -> Iterator[Want]:
        guard = self.guard()
        if guard.sites is None:
            yield Want("web", "")
        yield from (Want("host", str(site)) for site in guard.sites or ())
        yield from (Want("private", str(site)) for site in guard.private)

    def holds_key(self) -> bool:
        from studio.nodes.guards.secrets import has_key_shape

        return has_key_shape(*self.sites, *self.private_servers)

    def caption(self) -> str:
        sites = _sites_in(self.sites)
        return str(sites[0]) if len(sites) == 1 else f"{len(sites)} sites" * bool(sites)


def _sites_in(lines: tuple[str, ...]) -> tuple[Site, ...]:
    return tuple(filter(None, map(site_in, lines)))


def rehearsed(desk: Desk[Any]) -> str:
    """Stands in for whatever would have been fetched."""
    desk.warnings.append(f"'{desk.name}' fetched nothing, because this is a rehearsal.")
    return "(A rehearsal fetches nothing from the web.)"
