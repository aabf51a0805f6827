"""Keys, certificates and signing in."""

import httpx
import keyring
import pytest
import trustme

from studio.runtime.runs import Runtime
from tests.support.mcp_projects import KEY, TROUBLES, begin, trial, used
from tests.support.node_peers import free_port, listening
from tests.support.one_step import failure
from tests.support.teams import settled


@pytest.fixture
def vault(monkeypatch):
    """A keyring that is as strict about size as that of Windows."""
    entries = {}

    def keep(service, name, value):
        if len(value) > 1280:
            raise OSError(1783, "The stub received bad data")
        entries[name] = value

    monkeypatch.setattr(keyring, "set_password", keep)
    monkeypatch.setattr(keyring, "get_password", lambda service, name: entries.get(name))
    monkeypatch.setattr(keyring, "delete_password", lambda service, name: entries.pop(name, None))
    return entries


def test_a_key_goes_in_a_header_or_the_address_and_a_wrong_one_is_explained(runtime, web, pages):
    def with_key(name):
        return {"url": f"{web}/keyed/mcp", "headers": [{"name": "Authorization", "key": name}]}

    runtime.secrets.store("right", KEY)
    runtime.secrets.store("wrong", "other")
    assert used(runtime, with_key("right"), "secrets").endswith(" Bearer [key]")
    in_address = {"url": f"{web}/keyed/mcp?k=${{env:K}}", "env": [{"name": "K", "key": "right"}]}
    assert used(runtime, in_address, "repeat") == "{}"
    codes = [failure(settled(begin(runtime, with_key(name), "repeat")))[0] for name in ("wrong", "absent")]
    assert (codes, pages) == (["mcp_refused", "key_missing"], [])


def test_a_wrong_address_is_explained(runtime, web):
    nobody = f"127.0.0.1:{free_port()}"
    assert failure(settled(begin(runtime, {"url": f"http://{nobody}/mcp"}, "any"))) == (
        "mcp_unreachable",
        f"Step could not reach the MCP server {nobody}. Check its address, and that it runs.",
    )
    code, message = failure(settled(begin(runtime, {"url": f"{web}/else"}, "any")))
    assert (code, message.partition(" (")[2]) == (
        "mcp_bad_address",
        "HTTP 404). Check its address, which often ends in /mcp.",
    )


def test_only_a_trusted_certificate_is_accepted(runtime, tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.crt")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "own.pem")
    with listening([*TROUBLES, "http", tmp_path / "own.pem"], free_port(), tmp_path / "log") as address:
        settings = {"url": f"{address.replace('http', 'https')}/mcp"}
        assert failure(settled(begin(runtime, settings, "repeat")))[0] == "mcp_certificate"
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.crt"))
        assert used(runtime, settings, "repeat") == "{}"


def test_the_systems_proxy_is_used(runtime, web, monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "HTTP_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", web)
    # Only the stand-in for the proxy can answer for this name, and it knows no such page.
    assert failure(settled(begin(runtime, {"url": "http://mcp.invalid/else"}, "any")))[0] == "mcp_bad_address"


def test_a_sign_in_lasts_is_refreshed_and_ends_with_signing_out(home, web, pages, vault):
    def ask(path):
        return httpx.get(f"{web}/{path}", trust_env=False).json()

    settings, shown = {"url": f"{web}/signed/mcp"}, []
    ask("seen")
    with Runtime(home) as runtime:
        trial(runtime, settings).tools(shown.append).result()
        assert shown[-1] == f"Sign in to {web.removeprefix('http://')} in your browser: {pages[0]}"
        assert used(runtime, settings, "secrets").endswith(" Bearer [key]")
    with Runtime(home) as runtime:
        assert used(runtime, settings, "secrets").endswith(" Bearer [key]")
        ask("expire")
        assert used(runtime, settings, "secrets").endswith(" Bearer [key]")
        assert (len(pages), ask("seen")) == (1, ["authorization_code", "expire", "refresh_token"])
        assert [trial(runtime, settings).act("sign_out").result() for _ in range(2)] == [True, False]
        assert (set(ask("seen")), set(vault.values())) == ({"revocation"}, {""})
        used(runtime, settings, "repeat")
        assert len(pages) == 2
        # Another address is not given that token, and so has a sign-in of its own, which it then refuses.
        code, _ = failure(settled(begin(runtime, {"url": f"{web}/keyed/mcp"}, "any")))
        assert (code, len(pages)) == ("mcp_sign_in", 3)
    stored = b"".join(path.read_bytes() for path in home.folder.rglob("*") if path.is_file())
    assert (b"access-" in stored, KEY.encode() in stored) == (False, False)


def test_without_a_keyring_the_person_is_told_that_the_sign_in_will_not_last(runtime, web, pages):
    summary = settled(begin(runtime, {"url": f"{web}/signed/mcp"}, "repeat"))
    assert (summary["output"], summary["warnings"]) == (
        "{}",
        [f"This computer has no keyring, so the sign-in to {web.removeprefix('http://')} ends with the app."],
    )
