"""The office jobs that handle mail and keep workbooks."""

from scripts.example_cases.writing import (
    Example,
    approve,
    case,
    check,
    fault,
    field,
    not_through,
    on,
    reject,
    ruling,
    typed_file,
)
from studio.values import Json

_SIGNED = {"signed_by": "The office"}
SORT_MAIL = Example(
    {
        "Questions are answered from the handbook": case(
            _SIGNED,
            approve("one_message/send"),
            check("contains", "When is payday?: Question, answered"),
            check("contains", "Spring offers: Newsletter"),
            check("contains", "25", node="one_message/write"),
            check("pattern", r"(?i)\b(five|5)\b", node="one_message/write"),
        ),
        "A reply that you reject stays a draft": case(
            _SIGNED,
            reject("one_message/send"),
            check("contains", "When is payday?: Question, left as a draft"),
            check("lacks", "answered"),
        ),
        "If sorting fails, no mail counts as handled": case(
            _SIGNED,
            fault("one_message/sort"),
            check("contains", "Failed, and will be tried again"),
            not_through("one_message/handled"),
        ),
    },
    [
        on("Sort this mail", say={"topic": "Question"}),
        on("Sort this mail", "Spring offers", say={"topic": "Newsletter"}),
        on(
            "Subject: When is payday?",
            "paid on the 25th",
            say="Good morning, Ines. Salaries are paid on the 25th of each month.",
        ),
        on(
            "Subject: Carrying over",
            "five unused days",
            say="Hello Tom. You may carry over five of your seven days. Please take them by 31 March.",
        ),
    ],
)


def _invoice(supplier: str, number: str, date: str, *lines: tuple[str, int, float]) -> dict[str, Json]:
    rows = [
        {"item": item, "quantity": quantity, "price": price, "amount": round(quantity * price, 2)}
        for item, quantity, price in lines
    ]
    total = sum(quantity * price for _, quantity, price in lines)
    return {
        "supplier_quote": supplier,
        "supplier": supplier,
        "number_quote": f"Invoice {number}",
        "number": number,
        "date": date,
        "total_quote": f"Total EUR {total:.2f}",
        "total": total,
        "lines": rows,
    }


def _one_invoice(name: str, number: str, date: str, line: str, total: str) -> dict[str, Json]:
    head = f"Spoke and Rim Ltd\nInvoice {number}\nDate: {date}\nItem Quantity Price Amount"
    return {"invoices": [typed_file(name, f"{head}\n{line} {total}\nTotal EUR {total}")]}


_READ = "one_invoice/read"
INVOICES = Example(
    {
        "A PDF, a scan and a photo are entered": case(
            {"invoices": "samples/invoices"},
            approve("one_invoice/check"),
            check("contains", "harbour-coffee-photo.jpg: entered HC-118"),
            check("contains", "paper-moon-scan.pdf: entered 00873"),
            check("contains", "spoke-and-rim.pdf: entered SR-2041"),
            *(check("number", total, node=_READ, field="total") for total in (73, 83, 169)),
            field(_READ, "lines.3.item", "Chain oil"),
        ),
        "An invoice that is sent again counts once": case(
            _one_invoice("again.txt", "SR-1987", "2026-02-03", "Saddle 4 24.00", "96.00"),
            check("contains", "is in the workbook already"),
            not_through("one_invoice/add_invoice"),
        ),
        "An invoice that you reject is left out": case(
            _one_invoice("bells.txt", "SR-2077", "2026-03-16", "Bell 10 3.00", "30.00"),
            reject("one_invoice/check", "We ordered no bells."),
            check("contains", "bells.txt: left out, as you said"),
            not_through("one_invoice/add_lines"),
        ),
    },
    [
        on(
            "HC-118",
            say=_invoice(
                "Harbour Coffee", "HC-118", "2026-03-09", ("Coffee beans 1 kg", 3, 18), ("Oat milk", 10, 1.9)
            ),
        ),
        on(
            "00873",
            say=_invoice(
                "Paper Moon Office", "00873", "2026-03-05", ("Printer paper", 5, 4.8), ("Toner black", 1, 59)
            ),
        ),
        on(
            "SR-2041",
            say=_invoice(
                "Spoke and Rim Ltd",
                "SR-2041",
                "2026-03-02",
                ("Inner tube 28 inch", 20, 3.5),
                ("Brake pads", 12, 6.25),
                ("Chain oil", 6, 4),
            ),
        ),
        on("SR-1987", say=_invoice("Spoke and Rim Ltd", "SR-1987", "2026-02-03", ("Saddle", 4, 24))),
        on("SR-2077", say=_invoice("Spoke and Rim Ltd", "SR-2077", "2026-03-16", ("Bell", 10, 3))),
    ],
)

_READER = {"to": "me@example.com", "interests": "Running a bicycle workshop"}
_OPENING = "In a few sentences it says what matters to a bicycle workshop. It is no copy of the stories."
WEEKLY_DIGEST = Example(
    {
        "Every story is in the mail": case(
            _READER,
            approve("send"),
            check("contains", "https://example.com/cycling/recall"),
            check("contains", "Mill Lane is closed"),
            field("send", "subject", "Your digest: 4 new"),
            check("pattern", "(?i)brake|recall", node="editor"),
            check("judged", _OPENING, node="editor"),
        ),
        "If gathering fails, no mail goes out": case(
            _READER, fault("gather"), check("fails", "Gather"), not_through("send")
        ),
    },
    [
        on(
            "Brake pads recalled",
            say="Check your stock for the recalled brake pads that were sold in January. "
            "The grant for cargo bikes may bring you new customers from April.",
        ),
        ruling(_OPENING, "Check your stock", "It picks out the recall and the grant, in two sentences."),
    ],
)

_MONDAY = {"transcript": "samples/meetings/monday.vtt"}
MEETING_ACTIONS = Example(
    {
        "New actions are entered, and a finished one is closed": case(
            _MONDAY,
            approve("check"),
            approve("one_owner/send"),
            check("contains", "2026-03-20", node="listen", field="actions"),
            check("contains", "2026-03-13", node="listen", field="actions"),
            check("lacks", "insurance", node="listen"),
            field("listen", "finished.1.action", "Get a quote for the new workbench"),
            check("contains", "Ines: mailed"),
        ),
        "Nobody is mailed without your yes or an address": case(
            {"transcript": typed_file("visit.txt", "Noor: I will send you the price list by 27 March 2026.")},
            approve("check"),
            reject("one_owner/send"),
            field("listen", "actions.1.owner", "Noor"),
            check("contains", "Noor: has no address in the sheet People"),
            check("contains", "Tom: not mailed, as you said"),
        ),
    },
    [
        on(
            "spring sale",
            say={
                "actions": [
                    {
                        "owner": "Ines",
                        "action_quote": "I will print the posters for the spring sale by 20 March 2026.",
                        "action": "Print the posters for the spring sale",
                        "due": "2026-03-20",
                    },
                    {
                        "owner": "Tom",
                        "action_quote": "I will count the inner tubes in the store by 13 March 2026.",
                        "action": "Count the inner tubes in the store",
                        "due": "2026-03-13",
                    },
                ],
                "finished": [
                    {
                        "action_quote": "I got the quote for the new workbench, so that is done.",
                        "action": "Get a quote for the new workbench",
                    }
                ],
            },
        ),
        on(
            "Noor:",
            say={
                "actions": [
                    {
                        "owner": "Noor",
                        "action_quote": "I will send you the price list by 27 March 2026.",
                        "action": "Send the price list",
                        "due": "2026-03-27",
                    }
                ],
                "finished": [],
            },
        ),
    ],
)

EXAMPLES = {
    "sort-mail": SORT_MAIL,
    "invoices": INVOICES,
    "weekly-digest": WEEKLY_DIGEST,
    "meeting-actions": MEETING_ACTIONS,
}
