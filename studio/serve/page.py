"""The page at `/`. It is the same for every project, since anybody may load it."""

from string import Template

from starlette.responses import HTMLResponse

from studio import bundled
from studio.runtime.web_style import policy_source, themed


def page() -> HTMLResponse:
    html, script = (
        (bundled.RESOURCES / "serve" / name).read_text(encoding="utf-8") for name in ("page.html", "page.js")
    )
    style = themed("serve/page.css")
    policy = (
        f"default-src 'none'; style-src {policy_source(style)}; script-src {policy_source(script)}; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    return HTMLResponse(
        Template(html).substitute(style=style, script=script), headers={"content-security-policy": policy}
    )
