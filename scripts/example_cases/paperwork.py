"""The office jobs that read one long document and write another."""

from scripts.example_cases.writing import (
    Example,
    Reply,
    case,
    check,
    fault,
    field,
    not_through,
    on,
    typed_file,
)

_CONTRACT = "samples/contract/cleaning-agreement.pdf"
_POINTS = {
    "We have at least 30 days to pay an invoice.": (
        "Met",
        "An invoice is payable within 45 days.",
        "Each invoice is payable within 45 days of its date.",
    ),
    "We can end the contract with at most 90 days' notice.": (
        "Met",
        "Either party can end it with 60 days' notice.",
        "Either party may end this agreement at any time by giving 60 days’ written notice.",
    ),
    "The contract does not renew by itself for more than twelve months.": (
        "Not met",
        "It renews by itself for twenty-four months.",
        "It then renews automatically for further periods of twenty-four months",
    ),
    "Prices rise by at most 3% a year.": (
        "Not met",
        "The fee may rise by up to 8% a year.",
        "The Supplier may raise the fee once a year by up to 8%",
    ),
    "The supplier keeps our information confidential.": (
        "Met",
        "Both parties must keep the other's information confidential.",
        "Each party shall keep confidential all information about the other’s business",
    ),
    "The supplier has liability insurance.": ("Not found", None, None),
}
_PAYING = next(iter(_POINTS))
_LISTS, _JUDGES = "You are given a checklist", "You are given a contract"


def _verdict(cue: str, verdict: str, finding: str | None, words: str | None) -> Reply:
    return on(_JUDGES, cue, say={"finding_quote": words, "finding": finding, "verdict": verdict})


CHECK_CONTRACT = Example(
    {
        "Each point gets its verdict and its page": case(
            {"contract": _CONTRACT, "checklist": "samples/contract/checklist.md"},
            *(field("check_each", f"{at}.Verdict", one[0]) for at, one in enumerate(_POINTS.values(), 1)),
            field("check_each", "2.Where", "page 3"),
            check("contains", "Contract check.docx"),
        ),
        "A quotation is the scan's own words, or none": case(
            {
                "contract": typed_file("scan.txt", "Each invoice is payabIe within 45 days of its date."),
                "checklist": typed_file("checklist.txt", _PAYING),
            },
            check("pattern", "^(Met|Check yourself)$", node="check_each", field="1.Verdict"),
            check("lacks", "payable", node="check_each", field="1.Quotation"),
        ),
        "A checklist without points gives no report": case(
            {
                "contract": typed_file("contract.txt", "Each invoice is payable within 45 days."),
                "checklist": typed_file("empty.md", "# Our checklist"),
            },
            check("fails", "No points were found in empty.md"),
            not_through("write"),
        ),
    },
    [
        on(_LISTS, say={"points": []}),
        on(_LISTS, _PAYING, say={"points": [_PAYING]}),
        on(_LISTS, "liability insurance", say={"points": list(_POINTS)}),
        # For the scan, this mends the misread letter, as models tend to. So the words are not found.
        *(_verdict(point, *found) for point, found in _POINTS.items()),
    ],
)

_GERMAN = {
    "Brook K2 kettle: instructions for use": "Wasserkocher Brook K2: Gebrauchsanleitung",
    "Page <x1/> of <x2/>": "Seite <x1/> von <x2/>",
    "Your new kettle": "Ihr neuer Wasserkocher",
    "Read these pages before you use the kettle, and keep them for later.": (
        "Lesen Sie diese Seiten, bevor Sie den Wasserkocher benutzen, und bewahren Sie sie auf."
    ),
    "Figure <x1/>: The kettle on its base": "Abbildung <x1/>: Der Wasserkocher auf seinem Sockel",
    "Safety": "Sicherheit",
    "Do <g1>not</g1> put the kettle or its base in water.": (
        "Tauchen Sie den Wasserkocher und seinen Sockel <g1>nicht</g1> in Wasser."
    ),
    "Keep the cord away from children.": "Halten Sie das Kabel von Kindern fern.",
    "Close the lid before you switch it on.": "Schließen Sie den Deckel, bevor Sie ihn einschalten.",
    "Careful: the steam is very hot.": "Vorsicht: Der Dampf ist sehr heiß.",
    "Boiling water": "Wasser kochen",
    "Fill the kettle with cold water.": "Füllen Sie den Wasserkocher mit kaltem Wasser.",
    "Put it on its base.": "Stellen Sie ihn auf seinen Sockel.",
    "Press the switch down.": "Drücken Sie den Schalter nach unten.",
    "It takes about three minutes<x1/> and then stops by itself.": (
        "Er braucht etwa drei Minuten<x1/> und schaltet sich dann von selbst ab."
    ),
    "Measured with one litre of cold water.": "Gemessen mit einem Liter kaltem Wasser.",
    "If something is wrong": "Wenn etwas nicht stimmt",
    "Problem": "Störung",
    "What to do": "Abhilfe",
    "The light stays off.": "Die Leuchte bleibt aus.",
    "Check the plug.": "Prüfen Sie den Stecker.",
    "There are white flakes in the water.": "Im Wasser sind weiße Flocken.",
    "Clean the kettle with vinegar.": "Reinigen Sie den Wasserkocher mit Essig.",
    "For spare parts, see <g1>our help pages</g1>.": (
        "Ersatzteile finden Sie auf <g1>unseren Hilfeseiten</g1>."
    ),
}


def _in_german(section: str) -> str:
    lines = (line.split(" ", 1) for line in section.splitlines())
    return "\n".join(f"{number} {_GERMAN[text]}" for number, text in lines)


_MANUAL = {"manual": "samples/manual/kettle-manual.docx", "language": "German"}
TRANSLATE_MANUAL = Example(
    {
        "The whole manual is put into German": case(
            _MANUAL,
            check("contains", "Wrote kettle-manual (German).docx"),
            # "Problem" is German too.
            check("pattern", "2[34] of its 24 paragraphs"),
            check("contains", "Wasserkocher", node="each"),
            check("contains", "Brook K2", node="each"),
            check("lacks", "places to check"),
        ),
        "If a section fails, no copy is written": case(
            _MANUAL, fault("translate/translator"), check("fails", "Your new kettle"), not_through("summary")
        ),
    },
    [on("into German", say=_in_german)],
)

EXAMPLES = {"check-contract": CHECK_CONTRACT, "translate-manual": TRANSLATE_MANUAL}
