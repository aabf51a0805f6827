"""The two files that the architecture page shows are all that it takes to add their kinds."""

import subprocess
import sys

from studio import bundled
from tests.support.model_server import Say
from tests.support.snippets import blocks_of

PROGRAM = """
import sys

import studio.extensions, studio.nodes

studio.nodes.__path__.append("nodes")
studio.extensions.__path__.append("extensions")
model = {"provider": "openai-compatible", "base_url": sys.argv[1], "model": "demo"}
counter = studio.Agent("counter", "Count.", model=model, use=["word_count"])
team = studio.Node("shorten", most=3, branches={"cut": counter})
print(team.run("Tea for two").output, team.run("Tea for two and two for tea").output, sep="|")
"""


def test_a_node_and_an_extension_are_one_file_each(tmp_path, server):
    for block in blocks_of(bundled.EXAMPLES.parent / "docs" / "architecture.md"):
        if block.file:
            (tmp_path / block.file).parent.mkdir()
            (tmp_path / block.file).write_text(block.text)

    def script(body):
        last = body["messages"][-1]
        if last["role"] == "tool":
            return f"{last['content']} words"
        return Say(calls=[("count_words", {"text": last["content"]})])

    server.script = script
    command = [sys.executable, "-c", PROGRAM, server.url]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("Tea for two|3 words\n", "")
