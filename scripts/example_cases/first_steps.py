"""The examples that a newcomer opens first."""

from scripts.example_cases.writing import (
    Example,
    approve,
    case,
    check,
    fault,
    not_through,
    on,
    reject,
    ruling,
    through,
    use,
)

FIRST_TEAM = Example(
    {
        "A sum goes to the calculator": case(
            "What is 17 x 32?", check("number", 544), check("tool", "calculator")
        ),
        "A share may be rounded": case(
            "Three friends split a bill of 100 euros evenly. What does each pay?",
            check("number", 33.33, tolerance=0.01),
        ),
        "A plain question needs no tool": case(
            "What is the capital of Portugal?", check("contains", "Lisbon"), check("no_tool", "calculator")
        ),
    },
    [
        on("17 x 32", say=use("calculator", expression="17 * 32")),
        on("17 x 32", "544", say="17 x 32 is 544."),
        on("Three friends", say=use("calculator", expression="100 / 3")),
        on("Three friends", "33.3", say="Each pays about 33.33 euros."),
        on("Portugal", say="The capital of Portugal is Lisbon."),
    ],
)

_FRIDAYS = "We could close the office on Fridays."
_BOTH_SIDES = "It names one benefit and one risk of closing the office on Fridays."
TWO_VIEWS = Example(
    {
        "An approved note has both views": case(
            _FRIDAYS,
            approve("check"),
            check("pattern", r"(?s)^For: .+Against: .+"),
            check("judged", _BOTH_SIDES),
        ),
        "A rejected note is not sent": case(
            _FRIDAYS,
            reject("check", "Not before the summer."),
            check("equals", "The note was not sent. Not before the summer."),
        ),
        "With one view missing, you are not asked": case(
            _FRIDAYS, fault("sceptic", "time_out"), check("fails", "Sceptic"), not_through("check")
        ),
    },
    [
        on(
            "main benefit", say="A longer weekend would leave people better rested, and save a day's heating."
        ),
        on("main risk", say="Customers who need us on a Friday would find nobody, and might go elsewhere."),
        ruling(_BOTH_SIDES, "go elsewhere", "It gives rest as a benefit, and lost customers as a risk."),
    ],
)

_PICNIC = "A short note that invites the office to a summer picnic."
_INVITES = "It is a short, friendly invitation to a picnic."
DRAFT_UNTIL_APPROVED = Example(
    {
        "The first draft is approved": case(
            _PICNIC, approve("check"), check("judged", _INVITES), not_through("give_up")
        ),
        "Your reason reaches the next draft": case(
            _PICNIC,
            reject("check", "Say that it is in Mill Park."),
            approve("check"),
            check("contains", "Mill Park"),
            not_through("give_up"),
        ),
        "It gives up after three drafts": case(
            _PICNIC,
            reject("check", "Make it shorter."),
            check("contains", "No draft was approved."),
            through("give_up"),
        ),
    },
    [
        on("Write what", say="All staff are invited to our summer picnic. Please bring a dish to share."),
        on("Rewrite", say="Come to our summer picnic! Bring a dish to share."),
        on("Write what", "Mill Park", say="All staff are invited to our summer picnic in Mill Park."),
        on("Rewrite", "Mill Park", say="Come to our summer picnic in Mill Park!"),
        on("Write what", "shorter", say="Please attend our summer picnic."),
        on("Rewrite", "Please attend", say="Join our summer picnic!"),
        ruling(_INVITES, "Come to our", "It invites the reader to a picnic in two warm sentences."),
    ],
)

A2A_CHAT = Example(
    {
        "The host does a sum itself": case(
            "What is 12 * 8?",
            check("number", 96),
            check("tool", "calculator", node="host"),
            not_through("translator"),
        ),
        "The Translator is asked for French": case(
            "Ask the translator for 'Thank you very much' in French.",
            check("contains", "merci"),
            through("translator"),
        ),
        "The Editor is asked to correct": case(
            "Have the editor correct this: We recieved your letter.",
            check("contains", "received"),
            through("editor"),
        ),
    },
    [
        on("12 * 8", say=use("calculator", expression="12 * 8")),
        on("12 * 8", "96", say="12 * 8 is 96."),
        on(
            "Ask the translator",
            say=use("ask_agent", to="translator", text="Into French: Thank you very much"),
        ),
        on("Translate what you are given", "Into French:", say="Merci beaucoup"),
        on("Ask the translator", "Merci", say="In French it is “Merci beaucoup”."),
        on("Have the editor", say=use("ask_agent", to="editor", text="We recieved your letter.")),
        on("Correct and shorten the text", say="We received your letter."),
        on("Have the editor", "We received", say="The editor's version: We received your letter."),
    ],
)

EXAMPLES = {
    "first-team": FIRST_TEAM,
    "two-views": TWO_VIEWS,
    "draft-until-approved": DRAFT_UNTIL_APPROVED,
    "a2a-chat": A2A_CHAT,
}
