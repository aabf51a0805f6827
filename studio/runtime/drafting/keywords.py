"""The English keywords, as patterns for text in small letters. In each table, the first that fits counts."""

from studio.runtime.drafting.plan import Action, Source, Start


def _any(*patterns: str) -> str:
    return rf"\b(?:{'|'.join(patterns)})\b"


_NEAR = r"(?:\s\S*[^\s.]){0,4}?\s"
"""A few words of the same clause."""
_MAILS = r"(?:e-?)?mails?"
_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_CHAT = r"slack|discord|mattermost|google chat|(?:microsoft|ms|on|to|in) teams|(?:chat|channel)(?!\s?bot)"
_TABLE = r"spread ?sheets?|excel|csv|xlsx|workbooks?|(?:a|the|my|our)(?: \w+)? (?:table|sheet)"
_DOCUMENTS = (
    r"handbooks?|manuals?|faqs?|documents|documentation|docs|knowledge ?base|wiki|polic(?:y|ies)|guidelines"
    r"|rules|pdfs|help (?:centre|center|articles)"
)
_VERBS = (
    r"(?:add|alert|answer|ask|block|book|calculate|call|categori[sz]e|check|classif(?:y|ie)|collect|combine"
    r"|compose|condense|create|decide|delete|draft|enter|extract|fetch|file|find|flag|forward|generate|get|give"
    r"|have|label|let|list|log|look|make|merge|notif(?:y|ie)|pick|post|print|publish|pull|put|read|record|redact"
    r"|remove|repl(?:y|ie)|research|respond|review|revise|rewrite|route|save|search|send|share|show|sort|store"
    r"|sum|summari[sz]e|tag|tell|translate|triage|tweet|update|upload|wait|work|write)s?"
    r"|(?:e-?mail|mail|text)s? (?:it|them|me|us|that|the|my)|never|do not|don't|it|i|they"
)
BETWEEN_CLAUSES = (
    r"(?i)(?<![ap]\.m)(?<!e\.g)[.!?]+(?:\s|$)|[;\n]|,?\s(?:and\s)?(?:then|afterwards|finally)\s|,?\sbut\s"
    rf"|(?:,\s(?:and\s)?|\sand\s)(?=(?:{_VERBS})\b(?!,|\s(?:and|or)\s|$))"
)
FORBIDDEN = (
    r"\b(?:never|do not|don['’]t|doesn['’]t|must not|no need to)\b(?!.*\b(?:without|until|unless|before)\b).*"
)
"""What is ruled out is not asked for. "Never send without asking" does ask for sending."""

SOURCES: dict[Source, str] = {
    "mail": _any(
        r"inbox|mailbox|gmail",
        rf"(?:unread|incoming|each|every) {_MAILS}|(?:support|customer) e-?mails",
        rf"(?:sort|read|check|triage|label|classif|categori|answer|repl|respond|scan|summari|through)\w*{_NEAR}"
        rf"(?<!an )(?<!this )(?<!and )(?<!by )(?<!customer ){_MAILS}(?! (?:it|them|me|us)\b)",
        rf"{_MAILS} (?:arrives?|comes? in)|(?:arrives?|comes? in|receive|get) (?:by|via|an?) {_MAILS}",
    ),
    "feeds": _any(
        r"rss|atom|(?:news|my|our|the|some|\w+ing) ?feeds?|blogs|news (?:sites|sources)|headlines",
        rf"(?:watch|monitor)\w*{_NEAR}(?:web ?)?(?:sites|pages)",
    ),
    "files": _any(
        r"(?<!from a )(?<!from the )(?<!from my )(?<!from our )(?:folder|directory)",
        r"(?:each|every|all(?: the| my| our)?) (?:files?|pdfs?|scans?)",
        r"(?:invoices|receipts|files|scans) from \w+ (?:folder|directory)",
    ),
    "list": _any(
        r"(?:in|of|on|from|take|takes|given|through|for) (?:a|the|my|this|our) list",
        r"(?:each|every) (?:line|item)|(?:csv|list) of .* for each",
    ),
}
STARTS: dict[Start, str] = {
    "weekdays": _any(r"(?:week|work|working |business )days?|monday (?:to|through) friday"),
    "weekly": _any(rf"weekly|(?:every|each|once a) week|(?:every|each|on) {_DAY}s?|{_DAY}s"),
    "monthly": _any(r"monthly|(?:every|each|once a) month"),
    "hourly": _any(r"hourly|(?:every|each|once an) hour|every \d+ (?:min\w*|hours)"),
    "daily": _any(r"daily|nightly|(?:every|each|once a) (?:day|morning|afternoon|evening|night)"),
    "on_arrival": _any(
        r"whenever|as soon as|watch(?:es)?|monitors?",
        rf"when{_NEAR}(?:arrives?|comes? in|lands?|appears?|new)",
    ),
}
NEW_MAIL = _any(r"(?:send|e-?mail|mail)\w* (?:me|us)|forward\w*|to (?:me|us|my|our)")
SENDING = _any(r"send(?:s|ing)?|sent")
ANSWERING = _any(r"answer\w*|repl\w+|respon\w+")
FINDING = _any(r"(?:find|get|list|note|record|log|capture|identify|read|take|collect|save)s?")
ACTIONS: dict[Action, str] = {
    "guard": _any(
        r"guardrails?|redact\w*|anonymi[sz]\w+|pii|prompt injections?|jailbreaks?",
        r"(?:personal|sensitive|private) (?:data|details|information)",
        rf"(?:remov|strip|mask|hid)\w+{_NEAR}(?:phone numbers|passwords|card numbers|secrets)",
    ),
    "sort": _any(
        r"sort\w*|classif\w+|categori[sz]\w+|triag\w+|prioriti[sz]\w+|routes?|routing",
        rf"(?:label|tag|flag|mark|file|rate)s?{_NEAR}(?:as|by|under)",
        r"(?:decide|tell|determine|detect|check)s? (?:me )?(?:whether|if)",
    ),
    "answer": _any(
        rf"(?:from|using|with|on|in|about|against|ask|consult\w*|search\w*){_NEAR}(?:{_DOCUMENTS})",
        rf"answer\w*{_NEAR}(?:from|based on) (?:the|my|our)",
    ),
    "extract": _any(r"extract\w*|(?:pull|pick)s? out|parses?"),
    "summarise": _any(
        r"summar\w+|sums? up|digest|condense\w*|shorten\w*|gist|recap|tl;?dr|(?:key|main) points"
    ),
    "translate": _any(r"translat(?:e|es|ed|ing|or)|locali[sz]e"),
    "views": _any(
        r"perspectives?|viewpoints?|points? of view|views|angles|opinions",
        r"pros and cons|for and against|debate",
        r"each (?:comments?|gives?|judges?|weighs?)",
    ),
    "specialists": _any(
        r"supervisor|specialists?|experts|delegat\w+|coordinator|orchestrat\w+|an? (?:\w+ )?expert"
    ),
    "calculate": _any(r"calculat\w+|arithmetic|maths?|computes?"),
    "search": _any(
        r"(?:search|research|look|find|brows|check)\w*(?:\s\S+){0,6}?\s(?:web|internet|online)|web search"
    ),
    "read_page": _any(
        rf"(?:read|fetch|open|visit|scrap|summari)\w*{_NEAR}(?:web ?pages?|website|url|link|the page)"
    ),
    "review": _any(
        r"(?<!product )(?<!customer )reviews? (?:it|them|the|that|each)|reviewer|reviewed",
        r"critics?|critici[sz]\w+|critiques?",
        r"proofread\w*|editor|revise\w*|until it(?: is|['’]s) (?:good|right|ready)",
    ),
    "combine": _any(r"combines?|merges?|into (?:one|a single)|overall|across (?:all|them)"),
    "approve": _any(
        r"approv\w+|ask(?:s|ing)? me|sign[- ]off|confirm\w*|my (?:ok|okay|permission|go-ahead)|check with me",
        r"(?:let me|i want to|i can|so i) (?:check|review|see|look|verify|edit)",
    ),
    "write": _any(
        r"(?:re)?writ(?:e|es|ing)|drafts?|composes?|generates?|rephrases?|explains?|suggests?|brainstorms?",
        r"answers? (?:\w+ )?(?:questions?|it|them)|repl(?:y|ies)|responds?|(?:come|think|make)s? up",
    ),
    "table": _any(
        rf"(?:in|into|to|update|updates|fill|fills){_NEAR}(?:{_TABLE})|(?:as|add|adds) (?:a )?rows?"
    ),
    "save_draft": _any(rf"drafts?{_NEAR}(?:repl\w+|answers?|responses?)|as (?:a )?drafts?"),
    "reply": _any(r"(?<!a )reply|replies to|responds?", rf"answers?{_NEAR}{_MAILS}"),
    "post": _any(rf"(?<!from )(?:{_CHAT})"),
    "send": _any(
        r"send(?:s|ing)?|forwards?|(?:e-?mail|mail)s? (?:it|them|me|us|that|the|my|a)",
        rf"(?<!in )(?:by|via) {_MAILS}",
    ),
}
OUTRANKS: dict[Action, tuple[Action, ...]] = {
    "post": ("send",),
    "table": ("send",),
    "save_draft": ("reply",),
    "combine": ("summarise", "write"),
    "views": ("specialists", "review"),
    "approve": ("review",),
    "specialists": ("sort",),
    "extract": ("answer",),
    "summarise": ("answer",),
    "translate": ("answer",),
}
"""Where both stand in one clause, as in "send it to Slack", the first is meant."""
BEYOND = _any(
    r"sms|whatsapp|telegram|(?:text|call|phone) me|tweets? (?:it|them)|calendar|databases?|sql|crm",
    r"(?:to|on) (?:twitter|linkedin|instagram|facebook|wordpress)",
    r"(?:to|on|in|into) (?:jira|trello|notion|salesforce|hubspot|github)",
    r"(?:delete|archive|print|pay|upload)s? (?:it|them|the|all|old)",
    rf"(?:draw|generate|create|make)s?{_NEAR}(?:images?|pictures?|videos?)",
    r"runs? (?:a |the |my )?(?:script|command|code)",
)
"""What people often ask for, and no drafted step does."""
