"""The words that name a step, and those that put one in doubt, as patterns for a clause in small letters."""

from studio.runtime.drafting.lexicon import (
    CHAT,
    DOCUMENTS,
    IT,
    LANGUAGE,
    MAILS,
    NEAR,
    PEOPLE,
    TABLE,
    THE,
    WRITING,
    near,
    words,
)
from studio.runtime.drafting.plan import Action

PLAIN: dict[Action, str] = {
    "guard": words(
        r"guardrails?|redact\w*|anonymi[sz]\w+|pii|prompt injections?|jailbreaks?",
        r"(?:personal|sensitive|private) (?:data|details|information)",
        rf"(?:remov|strip|mask|hid)\w+{NEAR}(?:phone numbers|passwords|card numbers|secrets)",
    ),
    "sort": words(
        r"(?<!some )(?<!that )(?<!this )sort(?:s|ed|ing)?(?! of| out (?:my|our|an?)\b)|classif\w+",
        r"categori[sz]\w+|triag\w+|prioriti[sz]\w+|(?<!a )(?<!the )routes?|routing",
        rf"(?:label|tag|flag|mark|(?<!each )(?<!the )(?<!a )file|rate)s?{NEAR}(?:as|by|under)(?! they| it)",
        r"(?:decide|tell|determine|detect|check)s? (?:me )?(?:whether|if)",
    ),
    "answer": words(
        rf"(?:from|using|with|on|in|about|against|ask|consult\w*|search\w*){NEAR}{DOCUMENTS}",
        rf"answer\w*{NEAR}(?:from|based on) (?:the|my|our)",
    ),
    "extract": words(r"extract\w*|(?:pull|pick)s? out|parses?"),
    "summarise": words(
        r"summar\w+|sums? up|digest|condense\w*|shorten\w*|gist|recap|tl;?dr|(?:key|main) points"
    ),
    "translate": words(r"translat(?:e|es|ed|ing|or)|locali[sz]e"),
    "views": words(
        r"perspectives?|viewpoints?|points? of view|views|angles|opinions",
        r"pros and cons|for and against|debate|each (?:comments?|gives?|judges?|weighs?)",
    ),
    "specialists": words(
        r"supervisor|specialists?|experts|delegat\w+|coordinator|orchestrat\w+|an? (?:\w+ )?expert"
    ),
    "calculate": words(r"calculat\w+|arithmetic|maths?|computes?"),
    "search": words(
        rf"(?:search|research|look|find|brows|check)\w*{near(6)}(?:web(?! ?(?:page|site))|internet|online)",
        r"web search",
    ),
    "read_page": words(
        rf"(?:read|fetch|open|visit|scrap|summari)\w*{NEAR}(?:web ?pages?|website|url|link|the page)"
    ),
    "review": words(
        r"(?<!product )(?<!customer )reviews? (?:it|them|the|that|each)|reviewer|reviewed",
        r"critics?|critici[sz]\w+|critiques?|proofread\w*|editor|revise\w*",
        r"until it(?: is|'s) (?:good|right|ready)",
    ),
    "combine": words(r"combines?|merges?|into (?:one|a single)(?! of)|overall|across (?:all|them)"),
    "write": words(
        r"(?:re)?writ(?:e|es|ing)|drafts?|composes?|generates?|rephrases?|explains?|suggests?|brainstorms?",
        r"answers? (?:\w+ )?(?:questions?|it|them)|repl(?:y|ies)|responds?|(?:come|think|make)s? up",
    ),
    "table": words(
        rf"(?:in|into|to|update|updates|fill|fills){NEAR}{TABLE}|(?:as|add|adds) (?:a )?(?:new )?rows?"
    ),
    "save_draft": words(rf"drafts?{NEAR}(?:repl\w+|answers?|responses?)|as (?:a )?drafts?"),
    "reply": words(
        r"(?<!a )(?<!the )(?<!polite )(?<!short )(?<!suggested )reply|replies to|responds?",
        rf"(?<!an )(?<!the )answers?{NEAR}{MAILS}",
    ),
    "post": words(
        rf"(?:to|on|in|into|via|over|with|ping|tell|alert|notify|message){NEAR}{CHAT}|(?:on|to|in|into) teams"
    ),
    "send": words(
        rf"send(?:s|ing)?|(?<!look )forwards?|(?<!an )(?<!each )(?<!the )(?<!every )(?<!of )(?<!by )"
        rf"{MAILS} (?:it|them|me|us|the|my|an?)|(?<!in )(?<!arrive )(?<!arrives )(?:by|via) {MAILS}",
    ),
}
"""Each names its step outright. Only these count against the plan of a strong model."""

OUTRANKS: dict[Action, tuple[Action, ...]] = {
    "post": ("send", "reply"),
    "table": ("send",),
    "save_draft": ("reply",),
    "approve": ("review",),
    "guard": ("extract", "sort"),
    "specialists": ("sort", "review", "search", "calculate", "views"),
    "views": ("review", "sort", "answer", "extract"),
    "review": ("sort", "send"),
    "calculate": ("extract", "sort"),
    "extract": ("answer", "sort"),
    "summarise": ("answer",),
    "translate": ("answer",),
    "sort": ("extract", "answer"),
    "answer": ("extract",),
    "search": ("answer",),
}
"""Where both stand in one clause, as in "send it to Slack", the first is meant, unless its cue is weaker."""

ASKS = words(
    rf"{PEOPLE} (?:wants?|needs?) to know",
    r"ask\w*|questions?|answer\w*|quer(?:y|ies)|[ei]nquir\w+|repl\w+|respon\w+|(?:chat)?bot|assistant",
)
SERIES = words(r"\w+, (?:\w+ ){0,2}\w+(?:,| and) (?!or\b)\w+\b(?!,? or\b)")
CHOICES = words(r"\w+, (?:\w+ ){0,2}\w+,? or \w+", r"(?<=[-:] )\w+(?: \w+)?, \w+(?: \w+)?, \w+(?: \w+)?$")
CONDITION = words(
    r"(?:if|when) (?:it|one|any|an? \w+|something|anything)(?:'s| is| looks| sounds| seems) (?:an? "
    r"|about )?(\w+)",
    r"(?:anything|any|those|ones) (?:that|which) (mentions? \w+)",
    r"only the (?!new)(\w+) (?:stuff|things|stories)",
    r"(\w+) or not|if an? (\w+) (?:comes|arrives|lands|turns up)",
    r"(?:the|any) (?!new|other|same|old|unread)(\w+) ones",
    r"anything (urgent|important|serious|relevant|critical)",
)
"""A delivery is for some items only, and they have to be told from the rest."""
READER = words(rf"(?:reads?|speaks?|understands?) (?:only )?{LANGUAGE}")
DESTINATIONS: dict[Action, str] = {"post": words(CHAT), "table": words(TABLE)}
"""Named with no word that asks for anything to go there, one of these gets a note and not a step."""
NOT_DELIVERED = words(
    r"(?:that|which|who|what|how|so(?: that)?|when|where|whether) (?:(?:i|we)(?: \w+){0,3} |to )"
    r"(?:send|post|repl|respond|forward|email|mail|answer|put|add)\w*(?: \S+){0,6}",
    r"(?:i|we) (?:\w+ )?(?:need|have|ought) to (?:repl|respond|answer)\w*",
    r"needs? (?:an? )?(?:reply|response|answer)",
    rf"(?:{PEOPLE}|they) (?:send|email|mail|forward|post)(?:s|ed)? (?:me|us|over)",
    r"(?:my|our) \w+ (?:send|email|mail|forward)(?:s|ed) (?:me|us|over)",
    rf"(?:c[oa]m\w+|arriv\w+|(?:i|we) (?:get|receive)|sent in){near(2)}(?:by|via) {MAILS}",
    r"for (?:me|us) to (?:post|put|add)",
    rf"(?:(?:each|every|any|all|the|unread|new) (?:{MAILS}|message)|(?:e-?)?mails|messages|\w+thing)"
    r"(?: (?:that )?(?:are|lands?|arrives?|sitting|waiting))? in my inbox",
    r"send(?:s|ing)? (?:it|them) back",
    r"send(?:s|ing)?(?: \w+){1,3} to (?:the (?:right|best)|an?) (?:\w+ )?(?:agent|expert|specialist)",
    rf"(?:through|take|in|given) (?:{TABLE}) of",
    rf"(?:{WRITING}|something|ready) to (?:send|post)(?: \S+){{0,3}}|(?:the|their|any|all) replies to",
    rf"(?:said|posted|discussed|written|happened|formulas?|messages|threads?|data) (?:in|on) (?:{CHAT}"
    rf"|{TABLE})",
    rf"(?:in|on|from) (?:this|that|these) (?:\w+ )?(?:{TABLE}|sheet|table|channel)",
    rf"from (?:{THE} )?(?:{CHAT}|{TABLE})",
)
"""Speaks of sending, posting or a table, and asks for none of them."""
WAIVED = words(
    r"(?:no need (?:to|for)|(?:don't|do not|doesn't|never)(?: (?:need|have|want|bother)(?: to)?)?|no) "
    r"(?:my |any )?(?:ask|approv|check|confirm|sign|wait|review|see)\w*(?: (?:with |for )?(?:me|us|it"
    r"|them))?(?: first)?",
    r"^(?!.*(?:n't|\bnot|never|nothing|\bno)\b).*without (?:asking|checking with"
    r"|waiting for)(?: me)?(?: first)?",
)
WRITES_REPLIES = words(
    r"^(?:answer|reply|respond)", rf"writes?{near(2)}(?:repl(?:y|ies)|responses?|answers?)"
)
LAYOUT = words(r"(?:in|as) a(?: \w+)? table")
WEB = words(r"web|net|internet|online|googl\w+")
CHANGES = words(r"(?:put|translate) (?:them|it|each)|changes?|changed|links?|as (?:it is|they are)")
HAS_DOCUMENTS = words(rf"(?:an?|the|my|our|these|company|staff){near(3)}{DOCUMENTS}|faqs?|handbook")
HAS_LINK = words(
    r"(?:past|giv|send|drop|shar|hand|feed|tak)\w*(?: it| you| in)? (?:an?|the|some)(?: \w+)? (?:links?"
    r"|urls?)"
)
NEW_MAIL = words(
    rf"(?:send|{MAILS}|shoot|drop)\w* (?:me|us)|forward\w*|to (?:me|us|my|our|the (?!sender|customer)\w+)"
)
SENDING = words(r"send(?:s|ing)?|sent|go(?:es)? out")
ANSWERING = words(r"sends? back|answer\w*|repl\w+|respon\w+|thank\w*|acknowledg\w+|confirmation")
COMPOSING = words(
    r"(?:writ\w+|drafts?|composes?|generates?|creates?|(?:come|think|make|whip)s? up"
    rf"|turns?{NEAR}into){NEAR}{WRITING}",
    r"^(?:writes?|drafts?|composes?)(?: me| us)? an? (?!(?:\w+ )?(?:summary|digest|answer|recap"
    r"|overview))\w+",
    rf"(?:word|phrase)s? {IT}|(?:writes?|thinks?|comes?|dreams?) (?:{IT} )?up|(?:put|pull)s? together",
    r"rewrit\w+",
)
"""Asks for a new text, even beside other work."""
SOME = words(r"ones|those|if|about|spam|junk|rest|others")
"""A ban with one of these is about some items only."""
BEYOND = words(
    r"sms|whatsapp|telegram|(?:text|call|phone|ring) me|tweets? (?:it|them)|calendar|databases?|sql|crm",
    r"(?:post|publish|share|put|upload)\w*(?: \w+){0,2} (?:to|on) (?:twitter|linkedin|instagram|facebook"
    r"|wordpress)",
    r"(?:to|on|in|into) (?:jira|trello|notion|salesforce|hubspot|github|asana|xero|quickbooks|zendesk"
    r"|airtable)",
    r"(?:delete|archive|print|pay|upload|rename|move)s? (?:it|them|the|all|old)|unsubscribe",
    rf"(?:draw|generate|create|make)s?{NEAR}(?:images?|pictures?|videos?)",
    r"runs? (?:a |the |my )?(?:script|command|code)",
)
"""What people often ask for, and no drafted step does."""
