"""The examples that answer from files."""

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
    use,
)

_ADMITS = "It says that the documents do not answer this, and makes up no rule."
ASK_MY_DOCUMENTS = Example(
    {
        "Holiday is found under annual leave": case(
            "How many days of holiday do I get?", check("number", 28), check("contains", "handbook.pdf")
        ),
        "A code is found in the workbook": case("Where is EQ-140 kept?", check("pattern", "(?i)back ?yard")),
        "What is not written is not made up": case("May I bring my dog to work?", check("judged", _ADMITS)),
    },
    [
        on("days of holiday", "28 days", say="You get 28 days of paid annual leave a year [1]."),
        on("Where is EQ-140", "Back yard", say="EQ-140, the cargo bike, is kept in the back yard [1]."),
        on("my dog", say="The documents say nothing about dogs at work."),
        ruling(_ADMITS, "nothing about dogs", "It says that the documents are silent on dogs."),
    ],
)

_BREAD = "Add bread to my shopping list"
_UNCHANGED = "It says that the list was not changed."
FILE_ASSISTANT = Example(
    {
        "A question only reads": case(
            "When is the plant sale?",
            check("pattern", "12(th)? (of )?April|April 12"),
            check("tool", "read_text_file"),
            check("no_tool", "write_file"),
        ),
        "A note is read before it is changed": case(
            _BREAD, approve("assistant"), check("tool", "read_text_file"), check("tool", "write_file")
        ),
        "A change that you refuse is not made": case(
            _BREAD,
            reject("assistant", "We have enough."),
            check("no_tool", "write_file"),
            check("judged", _UNCHANGED),
        ),
    },
    [
        on("folder of notes", say=use("list_directory", path=".")),
        on("plant sale?", "meeting.txt", say=use("read_text_file", path="meeting.txt")),
        on("plant sale?", "12 April", say="The plant sale is on 12 April, from 10 to 2, in the school yard."),
        on(_BREAD, "shopping.txt", say=use("read_text_file", path="shopping.txt")),
        on(
            _BREAD,
            "oat milk",
            say=use(
                "write_file",
                path="shopping.txt",
                content="Shopping\n\n- oat milk\n- six eggs\n- lemons\n- batteries, size AA\n- bread\n",
            ),
        ),
        on(_BREAD, "Successfully wrote", say="I added bread to your shopping list."),
        on(
            _BREAD, "We have enough.", say="I left your shopping list as it was, since you have enough bread."
        ),
        ruling(_UNCHANGED, "I left your", "It says that the list was left as it was."),
    ],
)

_TOM = {"question": "What does Tom have to do?", "documents": "samples/notes"}
_FINDS, _JOINS = "Find what this document says", "from these findings alone"
DOCUMENTS_MAP_REDUCE = Example(
    {
        "The answer names its document": case(
            _TOM, check("contains", "price labels"), check("contains", "meeting")
        ),
        "Documents that fail are reported": case(
            _TOM,
            fault("read_one/reader"),
            check("contains", "It could not be read.", node="findings"),
            check("lacks", "price labels"),
        ),
        "An empty folder needs no model": case(
            _TOM | {"documents": []},
            check("equals", "The folder holds no text files."),
            not_through("reduce"),
        ),
    },
    [
        on(_FINDS, "Garden club", say={"finding": "Tom prints the price labels for the plant sale."}),
        on(_FINDS, "oat milk", say={"finding": None}),
        on(_FINDS, "library card", say={"finding": "Tom is to be asked about the price labels."}),
        on(
            _JOINS,
            say="Tom has to print the price labels for the plant sale (meeting.txt). "
            "You mean to ask him about them (todo.txt).",
        ),
        on(_JOINS, "could not be read", say="I cannot say, because none of the documents could be read."),
    ],
)

_NO_PROFIT = "It says that the facts do not tell the profit, and gives no figure for it."
SPREADSHEET_REPORT = Example(
    {
        "The best region and product are named": case(
            "Which region and product did best?",
            field("regions", "1.name", "North"),
            check("number", 18290, node="regions", field="1.revenue"),
            check("contains", "North", node="analyst"),
            check("contains", "Green tea", node="analyst"),
            check("contains", "Sales report.docx"),
        ),
        "A profit is not made up": case("What was our profit?", check("judged", _NO_PROFIT, node="analyst")),
    },
    [
        on(
            "did best?",
            say="North did best, with 32.0% of the revenue. The best product was Green tea, with 30.9%.",
        ),
        on("our profit?", say="These facts give only shares of the revenue, so they do not tell the profit."),
        ruling(_NO_PROFIT, "only shares", "It says that only revenue is known."),
    ],
)

EXAMPLES = {
    "ask-my-documents": ASK_MY_DOCUMENTS,
    "file-assistant": FILE_ASSISTANT,
    "documents-map-reduce": DOCUMENTS_MAP_REDUCE,
    "spreadsheet-report": SPREADSHEET_REPORT,
}
