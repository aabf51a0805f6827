"""Reports through the real runtime: where they go, who approves them, and which pictures they hold."""

import json
import zipfile

import docx
import pytest

from studio import bundled
from studio.project.wants import Want
from studio.runtime.job import Job
from studio.runtime.trace import rejection
from tests.support import samples
from tests.support.one_step import failure, one_step, output
from tests.support.teams import decided, node, parsed, project, settled, start, team, user
from tests.support.tool_use import extension


def writing(**settings):
    return one_step("tool", extensions=["out"]) | {"extensions": {"out": extension("report", **settings)}}


def charted(heading, form="word"):
    def tool(name, attached, **arguments):
        rows = [{"name": key, "value": value} for key, value in arguments.items()]
        return node("tool", tool=name, arguments=rows, extensions=[attached])

    nodes = {
        "chart": tool("draw_chart", "data", sql="SELECT * FROM input"),
        "write": tool("write_report", "out", markdown=f"# {heading}\n\n{{{{ input }}}}", format=form),
    }
    extensions = {"data": extension("tables"), "out": extension("report")}
    return project(team(nodes, "ask > chart > write > answer")) | {"extensions": extensions}


def pictures_in(path):
    with zipfile.ZipFile(path) as package:
        return [package.read(name) for name in package.namelist() if "/media/" in name]


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ({}, "Q1 Q2 costs v1.2.docx"),
        ({"format": "excel"}, "Q1 Q2 costs v1.2.xlsx"),
        ({"name": "plan.MD"}, "plan.md"),
        ({"name": "plan.docx", "format": "excel"}, "plan.xlsx"),
        ({"name": "../../run.bat", "format": "markdown"}, "run.bat.md"),
        ({"name": "CON"}, "_CON.docx"),
        ({"markdown": "No heading"}, "Report.docx"),
    ],
)
def test_a_report_among_the_runs_own_files_needs_no_approval(runtime, arguments, name):
    run = start(runtime, writing(), {"markdown": "# Q1/Q2: costs v1.2\n\nText"} | arguments)
    assert output(settled(run)) == f"Wrote {name}."
    assert run.files() == [run.folder / "files" / name]
    assert zipfile.is_zipfile(run.files()[0]) != name.endswith(".md")


def test_a_chosen_folder_needs_approval_and_loses_no_file(runtime, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / "Plan.md").write_text("mine")
    (folder / "Plan 2.md").symlink_to(tmp_path / "outside")
    data, given = writing(folder=str(folder)), {"markdown": "# Plan", "format": "markdown"}
    assert Job.checked(parsed(data)).wants == [Want("write", str(folder))]
    assert failure(decided(start(runtime, data, given), rejection()))[0] == "tool_rejected"
    assert output(decided(start(runtime, data, given), {"approved": True})) == "Wrote Plan 3.md."
    assert [(folder / name).read_text() for name in ("Plan.md", "Plan 3.md")] == ["mine", "# Plan\n"]
    assert not (tmp_path / "outside").exists()


def test_a_folder_that_cannot_be_written_and_an_empty_text_are_explained(runtime, tmp_path):
    (tmp_path / "file").touch()
    blocked = start(runtime, writing(folder=str(tmp_path / "file"), approval="never"), "Text")
    assert "The report could not be saved" in failure(settled(blocked))[1]
    assert "The text is empty." in failure(settled(start(runtime, writing(), " \n")))[1]


def test_no_picture_is_taken_from_the_disk_or_the_network(runtime, tmp_path, server):
    private = samples.picture(tmp_path / "private-0123456789.png")
    names = [private.as_posix(), f"../../../../{private.name}", f"{server.url}/a.png", "chart.png"]
    run = start(runtime, writing(), "\n\n".join(f"![It]({name})" for name in names))
    assert settled(run)["warnings"][0].count("was left out") == 4
    [file] = run.files()
    assert [paragraph.text for paragraph in docx.Document(file).paragraphs] == ["[Picture left out: It]"] * 4
    assert pictures_in(file) == []


def test_a_fork_shows_the_chart_that_the_earlier_run_drew(runtime):
    first = start(runtime, charted("First"), "k,v\na,1\nb,2")
    output(settled(first))
    chart, report = first.files()
    drawn = chart.read_bytes()
    assert pictures_in(report) == [drawn]
    chart.unlink()
    for form in ("word", "excel", "markdown"):
        fork = runtime.fork(first, Job.checked(parsed(charted("Second", form))))
        assert (settled(fork)["status"], fork.poll()["warnings"]) == ("completed", [])
        own = {path.suffix: path for path in (fork.folder / "files").iterdir()}
        if form == "markdown":
            assert own[".md"].read_text() == f"# Second\n\n![V by k]({own['.png'].name})\n"
            assert own[".png"].read_bytes() == drawn
        else:
            assert list(map(pictures_in, own.values())) == [[drawn]]


def test_the_example_has_its_figures_whatever_the_model_says(runtime, server):
    path = bundled.EXAMPLES / "spreadsheet-report.json"
    job = Job.checked(parsed(json.loads(path.read_bytes()) | {"models": project({}, server)["models"]}))
    server.script = lambda body: "No idea."
    run = runtime.start(job, "Who did best?", file=path, grants=job.wants)
    assert output(settled(run)).endswith("No idea.\n\nWrote Sales report.docx.")
    assert "The best region was North, with 32.0% of the revenue." in user(server.requests[0])
    report = docx.Document(run.files()[-1])
    assert [[cell.text for cell in table.rows[1].cells] for table in report.tables] == [
        ["North", "18,290", "32.0%"],
        ["Green tea", "17,702", "30.9%"],
    ]
    assert (len(report.inline_shapes), report.paragraphs[-1].text) == (1, "No idea.")
