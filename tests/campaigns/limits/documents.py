"""Documents, tables, pictures and bundles that are large, or become so when they are unpacked."""

from tests.campaigns.limits import files
from tests.campaigns.limits.projects import MB, in_a_row
from tests.campaigns.limits.trial import Trial, python, studio
from tests.support.teams import project, template

_READER = project(in_a_row({"end": template("done")}))
_UNPACK = (
    "from studio.runtime.bundle.unpacking import unpack; from studio.runtime.home import Home; "
    "unpack(pathlib.Path(sys.argv[1]), Home.find(), pathlib.Path())"
)
_READ_TABLES = "from studio.documents.reader import read_tables; read_tables(pathlib.Path(sys.argv[1]))"
_PARAGRAPH = "<p><r><t>Some words.</t></r></p>"
_ROW = f"<row>{'<c><v>1</v></c>' * 20}</row>"


def _given(write):
    return lambda folder, size: studio(folder, "run", _READER, "--input-file", write(folder, size))


def _batched(write):
    return lambda folder, size: studio(folder, "batch", _READER, write(folder, size), "--out", "out.csv")


def _by(code, write):
    return lambda folder, size: python(folder, code, write(folder, size))


def _sparse(folder, size):
    with (path := files.pdf(folder)).open("ab") as file:
        file.truncate(size)
    return path


def _csv(columns):
    names = ",".join(["input", *(f"c{at}" for at in range(1, columns))])
    return lambda folder, rows: files.text(
        folder, "a.csv", ",".join("1" * columns) + "\n", rows - 1, names + "\n"
    )


def _text(name, piece):
    return lambda folder, count: files.text(folder, name, piece, count)


def _word(piece):
    return _given(lambda folder, count: files.word(folder, piece, count))


def _drawing(piece):
    return _given(lambda folder, count: files.pdf(folder, piece, count))


def _tables(write):
    return _by(_READ_TABLES, write)


def _split(what):
    return f"{what}. Split it up."


_BUNDLE = "holds more than a bundle may: 10,000 files or 1 GB. Unpack it yourself"
_CELLS = _split("it has more than 10,000,000 cells")
_LINES = _split("it has more than 2,000,000 lines")
_ELEMENTS = _split("it has more than 2,000,000 elements")
_UNPACKS = _split("it unpacks to more than 500 MB")
_FULL_PAGE = "one of its pages unpacks to more than 20 MB. Leave that page out"
_PROSE = "word " * 12 + "on\n\n"
_LETTERS = f"BT /F 1 Tf 0 1 Td ({'word ' * 199})Tj ET 1 0 0 1 0 .3 cm\n"
TRIALS = [
    Trial("file: bytes", _given(_sparse), None, 100 * MB + 1, 9000 * MB, _split("is larger than 100 MB")),
    Trial(
        "text: paragraphs",
        _given(_text("a.txt", _PROSE)),
        MB // 4,
        MB // 4 + 1,
        MB,
        _split("is larger than 16 MB"),
        grows=True,
    ),
    Trial(
        "text: lines", _given(_text("a.md", "a\n\n")), 1_000_000, 1_000_001, 5_000_000, _LINES, in_ci="far"
    ),
    Trial(
        "json: records",
        _tables(_text("a.json", '{"a":1}\n')),
        200_000,
        2_000_001,
        12_000_000,
        _split("it has more than 2,000,000 records and lists"),
    ),
    Trial(
        "json: depth", _tables(_text("a.json", "[")), None, 1000, 1_000_000, "its JSON is nested too deeply"
    ),
    Trial("html: elements", _given(_text("a.html", "<p>a")), 200_000, 2_000_001, 4_000_000, _ELEMENTS),
    Trial(
        "html: depth", _given(_text("a.html", "<div>a")), 150, 3000, 400_000, "nested too deeply. Print it"
    ),
    Trial(
        "word: megabytes",
        _word(" " * (MB - 4) + "<p/>"),
        99,
        100,
        1000,
        _split("it unpacks to more than 100 MB"),
        far_refusal=_UNPACKS,
    ),
    Trial("word: paragraphs", _word(_PARAGRAPH), 666_000, 667_000, 3_000_000, _ELEMENTS, in_ci="far"),
    Trial(
        "word: text",
        _word(_PARAGRAPH.replace("Some words.", "x" * 8190)),
        2040,
        2050,
        12_000,
        _split("holds more than 16 MB of text"),
    ),
    Trial("slides: megabytes", _given(files.slides), 490, 501, 1000, _UNPACKS),
    Trial(
        "excel: megabytes",
        _given(lambda at, size: files.excel(at, " " * (MB - 6) + "<row/>", size)),
        490,
        501,
        1000,
        _UNPACKS,
    ),
    Trial(
        "excel: rows of 20",
        _tables(lambda at, rows: files.excel(at, _ROW, rows)),
        25_000,
        501_000,
        1_500_000,
        _CELLS,
        in_ci="past",
    ),
    Trial(
        "excel: one row",
        _given(lambda at, count: files.excel(at, "<c/>", count, within="row")),
        16_000,
        2_100_000,
        100_000_000,
        _ELEMENTS,
    ),
    Trial(
        "excel: strings",
        _given(lambda at, count: files.excel(at, " ", 0, strings=count)),
        100_000,
        10_001_000,
        28_000_000,
        _CELLS,
    ),
    Trial(
        "ods: rows of 20",
        _tables(lambda at, rows: files.open_document(at, rows, 20)),
        25_000,
        500_001,
        1_000_000,
        _CELLS,
        in_ci="far",
    ),
    Trial("csv: rows of 20", _tables(_csv(20)), 50_000, 500_001, 2_000_000, _CELLS, in_ci="past"),
    Trial("csv: lines", _tables(_csv(1)), 200_000, 2_000_001, 50_000_000, _LINES),
    Trial(
        "csv: columns",
        _tables(lambda at, count: _csv(count)(at, 2)),
        2000,
        2001,
        100_000,
        "it has more than 2,000 columns. Remove those that are not needed.",
    ),
    Trial(
        "batch: rows", _batched(_csv(2)), None, 100_002, 1_900_000, _split("it has more than 100,000 rows")
    ),
    Trial(
        "picture: rows of 10,000",
        _given(lambda at, rows: files.png(at, 10_000, rows)),
        12_000,
        12_001,
        10**9,
        "it has more than 120 million pixels. Save it again as a smaller PNG or JPEG.",
    ),
    Trial(
        "pdf: pages",
        _given(lambda at, count: files.pdf(at, pages=count)),
        10_000,
        10_001,
        100_000,
        _split("it has more than 10,000 pages"),
        grows=True,
    ),
    Trial(
        "pdf: strokes",
        _drawing("0 0 m 1 1 l S\n"),
        1_490_000,
        1_500_000,
        70_000_000,
        _FULL_PAGE,
        in_ci="past",
    ),
    Trial(
        "pdf: letters in 1,000s",
        _drawing(_LETTERS),
        1990,
        2010,
        20_000,
        "one of its pages holds more than 2,000,000 letters. Leave that page out",
    ),
    Trial(
        "bundle: files",
        _by(_UNPACK, lambda at, count: files.bundle(at, count - 1, 1)),
        10_000,
        10_001,
        50_000,
        _BUNDLE,
        in_ci="past",
    ),
    Trial(
        "bundle: megabytes",
        _by(_UNPACK, lambda at, size: files.bundle(at, 1, size * 10**6)),
        1000,
        1020,
        2000,
        _BUNDLE,
    ),
]
