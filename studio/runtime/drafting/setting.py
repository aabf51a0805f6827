"""Reads what a team works on and when it starts. Both are often told in passing, anywhere in the words."""

import re

from studio.runtime.drafting.lexicon import (
    DAY,
    DOCUMENTS,
    EVERY,
    FAR,
    FOLDER,
    INBOX,
    MAILS,
    NEAR,
    PAPERS,
    PEOPLE,
    TABLE,
    THE,
    near,
    words,
)  # fmt: skip
from studio.runtime.drafting.plan import Source, Start

_ENOUGH = 2
_MANY = r"(?:\d{2,}|(?:lots|loads|tons|dozens|hundreds|thousands|a (?:bunch|pile|stack|batch|load)) of)"
_ARRIVES = (
    r"(?:arriv\w+|c[oa]m(?:es?|ing) (?:in|into|through)|lands?|landing|appears?|(?:shows?|turns?) up|hits?)"
)
_MAIL = rf"{MAILS}(?! (?:it|them|me|us|address\w*|the|that|an?|my|our)\b)"
_SOURCES: dict[Source, dict[str, float]] = {
    "mail": {
        words(INBOX, r"unread"): 3,
        r"\b(?:info|support|sales|hello|help|orders|jobs|accounts|bookings|contact|admin|hr)@(?!\w)": 2,
        words(
            rf"(?:incoming|new|each|every|overnight|today's|yesterday's)(?: [\w-]+)? (?<!an ){_MAIL}",
            rf"(?:{PEOPLE}|an? \w+) writes? in",
            r"(?:support|customer|client|work|order|booking|my|our|the|\w+'s?) (?:emails|mail)",
            rf"{_MANY} emails",
            r"(?:in|through|check|of) my email",
            rf"(?:sort|read|check|triag|label|classif|categori|answer|repl|respond|scan|summari|through|get"
            rf"|receiv|drown|buried|watch|tag|from)\w*{NEAR}(?<!an )(?<!this )(?<!and )(?<!by )(?<!, )"
            rf"(?<!customer )(?<!via )(?:emails|mail(?! (?:it|them|me|us|the)\b)|(?<=my )email)",
            rf"{MAILS}{near(2)}{_ARRIVES}|(?:{_ARRIVES}|receive|get){near(2)}(?:by|via|over) {MAILS}",
            rf"(?:when\w*|time) (?:i|we) (?:get|receive) an? (?:\w+ )?{MAILS}",
            rf"(?:{PEOPLE}|who|they)(?! email(?! us| me| in))(?: keep| are| often| has| have)? (?:email"
            r"|mail)(?:s|ed|ing)?(?!,| and)",
            r"emailed (?:in|to us)|(?:my|the) drafts|drafts folder|emails (?:from|about|asking)",
        ): 2,
        words(r"[ei]nquiries|senders?|messages|subject lines?|emails?|emailed"): 1,
        words(rf"(?:repl(?:y|ies)|respond|answer){NEAR}(?:new|each|every|incoming)|{EVERY}{FAR}reply to"): 1,
        words(
            rf"when(?:ever)?{near(3)}(?:emails|mails)|c[oa]mes? (?:in )?by {MAILS}|{PEOPLE}(?<=s) email"
        ): 1,
        words(r"(?:to|into) my (?:inbox|mailbox)", r"(?:digest|summary|round-?up|briefing) in my inbox"): -3,
        words(rf"paste\w*{NEAR}{MAILS}|{MAILS}{near(2)}i paste|(?:make|rewrite) my {MAILS}"): -2,
    },
    "feeds": {
        words(
            r"rss|atom|(?<!i )(?<!we )(?<!i'll )(?:feeds?(?! (?:it|them|in|you|me|the|an?)\b)|feeds(?= in)"
            r"|feed(?= in(?:to)? (?:an?|the|my|our) \w*(?:book|sheet)))"
        ): 4,
        words(
            r"blogs|substacks?|subreddits?|hacker news|(?:news|industry) (?:sites|sources|websites|outlets)",
            r"(?:the|today's|latest|top|morning|news|tech) headlines",
            r"(?:industry|trade|sector) (?:press|news)|in the news",
            rf"(?:watch|monitor|track|follow|eye on|tabs on)\w*{NEAR}(?:(?:web ?)?(?:sites?|pages?)|news"
            r"|blog)",
            r"(?:sites|pages|journals|publications|podcasts) (?:i|we) (?:follow|subscribe|read|like)",
            rf"new{NEAR}on{NEAR}(?:(?:web)?sites?|blog)",
        ): 2,
        words(r"news|stories|headlines"): 1,
        words(
            rf"{EVERY} (?:morning|day|week|hour|evening)|daily|weekly|hourly|{DAY}s?|weekdays?|mornings"
        ): 1,
        words(
            r"search\w*|googl\w+|the web|online|internet|(?:write|tell|make up)s? (?:\w+ ){0,2}stories"
        ): -1,
    },
    "files": {
        words(rf"(?<!drafts )(?<!spam )(?<!junk )(?<!mail ){FOLDER}"): 3,
        words(
            r"(?:each|every|all(?: the| my| our| these)?|these|new) (?:files?|pdfs?|scans?)",
            rf"{_MANY}(?: \w+){{0,2}} {PAPERS}|scanned \w+s",
        ): 2,
        words(
            r"(?:files|pdfs|scans|invoices|receipts|cvs|r[eé]sum[eé]s|contracts|statements|timesheets)"
        ): 1.1,
        words(rf"(?:of|from|for) each|each one|all (?:my|our|the)|{TABLE}|dropped|uploaded|saved"): 0.9,
        words(
            rf"(?:answer|ask|question)\w*{FAR}(?:{DOCUMENTS}|{FOLDER})",
            rf"{DOCUMENTS}{FAR}(?:ask|questions)",
            rf"(?:sort|file|move)s?{NEAR}into (?:\w+ )?folders",
        ): -2,
    },
    "list": {
        words(
            r"(?:in|of|on|from|take|takes|given|through|down|for|got|have|paste|here's|here is|it|you)"
            r" (?:an?|the|my|this|our)(?: [\w-]+)? list|^(?:an? )?list of",
            r"(?:each|every|per|a|separate|own) lines?(?! (?:or two|about|on|of summary|summary|for))",
            r"(?:each|every) (?:item|row|entry)|one (?:per|to a|a) row|line by line",
            r"(?<!me a )(?<!make a )(?<!into a )(?:csv|list|column|spreadsheet) of \w+",
        ): 2,
        words(rf"{_MANY}(?: \w+){{0,2}} (?!words|pages|minutes|hours|days|years|units|lines)\w+s"): 1,
        words(r"(?:for|of|to|\w+[^s]) each|every one|one by one|one at a time"): 1,
    },
}
"""Evidence for and against each. The one with the most wins, if that is enough."""
_PART_OF_DAY = r"(?:day|morning|afternoon|evening|night|lunchtime)"
_STARTS: dict[Start, str] = {
    "weekdays": words(
        r"(?:week|work)days?|(?:every|each|on) (?:work|working|business|school|week) (?:days?|mornings?)",
        r"mon(?:day)? ?(?:to|through|thru|till|[-–]) ?fri(?:day)?|(?:not|except|skip)(?: on| at)? weekends",
    ),
    "weekly": words(
        rf"weekly|{EVERY} (?:week|weekend|{DAY})|on {DAY}|{DAY}s|(?:end|start) of (?:the|each|every) week",
        rf"{DAY} (?:{_PART_OF_DAY}s?|at|\d\w*)",
    ),
    "monthly": words(rf"monthly|{EVERY} month|(?:end|start|first|last day|\d\w+) of the month|month[- ]end"),
    "hourly": words(rf"hourly|{EVERY} hour|on the hour|every (?:\w+|couple of|half an) (?:min\w*|hours?)"),
    "daily": words(
        rf"daily|nightly|everyday|{EVERY}(?: single)? {_PART_OF_DAY}|mornings|evenings|(?:first|last) thing",
        r"(?:end|start|close) of (?:the )?(?:day|play|business)|(?:with|over) (?:my )?(?:breakfast|coffee)",
    ),
    "on_arrival": words(
        r"whenever|as soon as|(?:every|each|any) ?time",
        r"the (?:moment|minute|second) (?:an?|one|it|they|some\w+)",
        r"watch(?:es|ing)?|monitor(?:s|ing)?|keeps? an eye on|on arrival|^new \w+ (?:in|into|arrives)",
        r"incoming|new(?: \w+)? (?:emails|mail|files)|(?:each|every|any) new|straight away|right away",
        r"immediately",
        rf"(?:when|as|once|if){near(5)}(?:{_ARRIVES}|new|drop(?:s|ped)|(?:is|are|gets?) (?:added|saved|put"
        r"|uploaded|scanned))",
        rf"when (?:{THE} )?(?:\w+) (?:email|mail|writ|send|drop|upload|sav|put|add|get|scan)\w*",
        rf"(?:anything|whatever|that|which) (?:new )?(?:{_ARRIVES}|(?:gets |is )?dropped)",
    ),
}
"""The first that fits counts."""
_CLOCK = words(
    r"(?:at|around|by) \d\d?(?:[:.]\d\d)? ?[ap]m|(?:at|around) \d\d?:\d\d|(?:in the|at) (?:morning|night)"
)
_HOW_MUCH = words(
    r"(?:gets?|receives?|spends?|wastes?)(?: \w+)? (?:\d+|dozens|hundreds|lots|loads|hours)(?: \w+){0,3} "
    r"(?:an?|per|every|each) (?:day|week|month|morning)",
    r"(?:\d+|pay|costs?) (?:per (?:hour|day|week|month)|monthly)",
    r"(?:daily|weekly|monthly|hourly) (?:rates?|rent|costs?|\w*payments?|fees?|wages?|pay|salary|totals?)",
    r"(?:of|their|these|those) (?:daily|weekly|monthly) \w+",
)
"""Tells how much there is, and not when to start."""


def source_in(text: str) -> Source:
    scores = {
        source: sum(weight for cue, weight in cues.items() if re.search(cue, text))
        for source, cues in _SOURCES.items()
    }
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= _ENOUGH else "text"


def start_in(text: str, reads: Source) -> Start:
    text = re.sub(_HOW_MUCH, "", text)
    start = next((start for start, cue in _STARTS.items() if re.search(cue, text)), None)
    return start or ("daily" if reads != "text" and re.search(_CLOCK, text) else "by_hand")


def without_setting(text: str, reads: Source, runs: Start) -> str:
    cues = [cue for cue, weight in _SOURCES.get(reads, {}).items() if weight > 0]
    # One by one, or a weak cue such as "for each" would take a word of "each line" and leave the other.
    for cue in filter(None, (_STARTS.get(runs), *cues)):
        text = re.sub(cue, "", text)
    return text
