"""The client scenarios of the MCP conformance suite, each served by the real runtime."""

import json
import shlex
import socket
import subprocess
import sys

import pytest

from studio.errors import StudioError
from studio.runtime.runs import Runtime
from studio.runtime.trace import answer
from tests.support.mcp_projects import begin, finished, trial
from tests.support.node_peers import command_of
from tests.support.teams import settled

# The suite starts a client for each scenario. This one hands its task to the test, and so starts at once.
RELAY = """
import json, os, socket, sys
with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as test:
    task = [sys.argv[2], os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}")]
    test.sendall(json.dumps(task).encode() + b"\\n")
    test.recv(1)
"""
SCENARIOS = """
    initialize tools_call elicitation-sep1034-client-defaults sse-retry
    auth/metadata-default auth/metadata-var1 auth/metadata-var2 auth/metadata-var3
    auth/scope-from-www-authenticate auth/scope-from-scopes-supported auth/scope-omitted-when-undefined
    auth/scope-step-up auth/scope-retry-limit auth/token-endpoint-auth-basic auth/token-endpoint-auth-post
    auth/token-endpoint-auth-none auth/pre-registration auth/2025-03-26-oauth-metadata-backcompat
    auth/2025-03-26-oauth-endpoint-fallback auth/resource-mismatch auth/offline-access-scope
    auth/offline-access-not-supported auth/basic-cimd
"""
"""Left out are the three extensions, which sign in without a person."""
REFUSED = {
    "auth/scope-retry-limit": "Your account is not allowed what it needs.",
    "auth/resource-mismatch": "It asked for a sign-in to another server.",
    "auth/2025-03-26-oauth-metadata-backcompat": "has a different issuer",
}
SHORTFALLS = {
    # The app has no web address at which to publish a client document, so it registers instead.
    "auth/basic-cimd": ["cimd-client-id-used"],
    # The scenario's metadata names another issuer than its own address, which RFC 8414 says to refuse.
    "auth/2025-03-26-oauth-metadata-backcompat": [
        "client-registration",
        "authorization-request",
        "token-request",
    ],
}


def act(runtime, url, context):
    """Lists the tools, uses each, and takes every default. Returns the messages of what failed."""
    settings = {"url": url}
    if "client_id" in context:
        runtime.secrets.store("client", context["client_secret"])
        settings |= {"client_id": context["client_id"], "client_secret": "client"}
    try:
        tools = trial(runtime, settings).tools().result()
    except StudioError as error:
        return [error.message]
    errors = []
    for tool in tools:
        run = begin(runtime, settings, tool.name, **dict.fromkeys(tool.parameters.get("required", ()), 2))
        for ask in settled(run)["asks"]:
            run.decide(ask["id"], answer(ask, {}))
        errors += [error["message"]] if (error := finished(run)["error"]) else []
    return errors


@pytest.mark.parametrize("scenario", SCENARIOS.split())
def test_scenario(scenario, home, pages, tmp_path):
    (tmp_path / "relay.py").write_text(RELAY)
    with socket.create_server(("127.0.0.1", 0)) as door:
        door.settimeout(120)
        relay = shlex.join(
            [sys.executable, "-I", "-S", str(tmp_path / "relay.py"), str(door.getsockname()[1])]
        )
        options = ["--command", relay, "--scenario", scenario, "--timeout", "120000", "-o", tmp_path / "out"]
        with (
            subprocess.Popen(
                [*command_of("conformance"), "client", *options],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            ),
            door.accept()[0] as client,
            client.makefile() as lines,
            Runtime(home) as runtime,
        ):
            url, context = json.loads(lines.readline())
            errors = act(runtime, url, json.loads(context))
    [file] = (tmp_path / "out").rglob("checks.json")
    checks = json.loads(file.read_text())
    faults = [one for one in checks if one["status"] in ("FAILURE", "WARNING")]
    # A busy machine reconnects late. Reconnecting early would be the client's fault.
    faults = [one["id"] for one in faults if not one.get("details", {}).get("slightlyLate")]
    assert faults == SHORTFALLS.get(scenario, [])
    assert [REFUSED.get(scenario, "\0") in error for error in errors] == [True] * (scenario in REFUSED), (
        errors
    )
    assert any(one["status"] == "SUCCESS" for one in checks)
