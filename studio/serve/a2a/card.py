"""The agent card, with the address under which its reader has reached the server."""

import re

from starlette.datastructures import Headers

from studio.errors import StudioError
from studio.serve.a2a.parts import INPUT_MODES
from studio.serve.access import Access
from studio.serve.service import Service
from studio.serve.site import Site
from studio.serve.wording import description_of, example_of, form_schema, name_of, title_of
from studio.values import Json, as_text

VERSIONS = ("1.0", "0.3")
_NAME_ALONE = re.compile(r"(?!localhost\b)[\w.-]*[a-z][\w.-]*(:443)?")
_PREFIX = re.compile(r"(/[A-Za-z0-9._~-]+)+")


def card_of(service: Service, url: str) -> Json:
    job, file = service.job, service.file
    description = description_of(job, file)
    skill: Json = {
        "id": name_of(job, file),
        "name": title_of(job, file),
        "description": description,
        "tags": ["team"],
    }
    if service.fields:
        skill["description"] += (
            f" It takes a data part of this schema: {as_text(form_schema(service.fields))}"
        )
    elif sample := example_of(job):
        skill["examples"] = [sample]
    scheme = {"scheme": "bearer", "description": "The server's token."}
    return {
        "name": title_of(job, file),
        "description": description,
        "version": job.snapshot[0][:12],
        "supportedInterfaces": [
            {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": version} for version in VERSIONS
        ],
        "capabilities": {"streaming": True, "pushNotifications": False},
        "securitySchemes": {"bearer": {"httpAuthSecurityScheme": scheme}},
        "securityRequirements": [{"schemes": {"bearer": {"list": []}}}],
        "defaultInputModes": INPUT_MODES,
        "defaultOutputModes": ["text/plain", "application/json"],
        "skills": [skill],
    }


def address_of(site: Site, headers: Headers) -> str:
    """A proxy's word counts only for a name that the server answers to. Only its sender gets this card."""
    forwarded = dict(
        re.findall(r'\b(host|proto)="?([^";]*)', headers.get("forwarded", "").partition(",")[0].lower())
    )

    def told(name: str) -> str:
        return forwarded.get(name) or headers.get(f"x-forwarded-{name}", "").partition(",")[0].strip()

    host = told("host") if _answers_to(site.access, told("host")) else headers.get("host")
    if not host:
        return site.url
    if (scheme := told("proto").lower()) not in ("http", "https"):
        # Without a port it came to 80 or 443. Unless 80 is ours, that is a proxy, which should encrypt.
        is_proxied = _NAME_ALONE.fullmatch(host.lower())
        scheme = "https" if is_proxied and not site.url.endswith(":80") else "http"
    prefix = told("prefix").rstrip("/")
    return f"{scheme}://{host}{prefix if _PREFIX.fullmatch(prefix) else ''}"


def _answers_to(access: Access, host: str) -> bool:
    try:
        access.check_host(host)
    except StudioError:
        return False
    return True
