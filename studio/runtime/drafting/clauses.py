"""Cuts a description into clauses, and tells what each asks for from what it only tells or rules out."""

import re
from typing import NamedTuple

from studio.runtime.drafting.lexicon import IT, MAILS, PEOPLE, THE, VERB, either, words

_OPENING = either(
    rf"{VERB}(?:e?s)?\b(?!,|\s(?:and|or|of|number|date|name|period|time|type)s?\b|\s?$|\s?[.;])",
    rf"(?:{MAILS}|texts?|messages?) (?:{IT}|me|us|{THE})\b",
    # Whatever takes such an object is a verb, known or not.
    r"(?!(?:for|to|with|from|of|about|in|on|by|all|both|not) )[a-z]+ (?:it|them|me|us)\b",
    r"(?:never|do not|don['’]?t|(?:should|must)n['’]?t|nothing|it|i|we|they|once|if|when|as they|another"
    r"|a second|someone)\b",
)
_BETWEEN = re.compile(
    r"(?<![ap]\.m)(?<!e\.g)(?<!i\.e)(?<![.!?])[.!?]+(?:\s|$)|[;\n]|\s?(?:-+>|=>|→)|,?\sbut\s(?!not\b)"
    r"|,?\s(?:and\s)?(?:then|afterwards|after that|finally)\b,?\s"
    rf"|(?:,\s(?:and\s|so\s)?|\s(?:and|&|\+|so(?! i\b| we\b| it\b| they\b)|[-–—])\s)"
    rf"(?=(?:(?:please|pls|just|also|only|maybe)\s)?{_OPENING})",
    re.IGNORECASE,
)
_SPELLINGS = {
    "’": "'",
    r"\be-mail": "email",
    r"\b(do|does|must|should|ca|wo)nt\b": r"\1n't",
    r"\bi(m|ve)\b": r"i'\1",
    r"\bw/ ?": "with ",
    r"\b(?:please|pls|plz|just|also|really|quickly|automatically|kindly|actually|always) ": "",
}
_NOT = words(
    r"never|(?:do|does|must|should) ?(?:not|n't)|no need (?:to|for)|(?<!'s )(?<!is )nothing|(?:but|and) not",
    r"not to",
    r"no(?= (?:auto|send|repl|post|email|approv|summar|translat))|instead of|rather than",
    r"without(?= (?:ever )?(?:send|repl|post|email|mail|translat|summar|sav))",
)
_UNLESS = words(
    r"(?:i|we) (?:haven't|have not|didn't)",
    r"without|until|till|unless|before (?:i|i've|asking|checking|showing)|before(?= .{0,30}\bme\b)",
)
_NOT_ASKING = words(r"without (?:asking|checking with|bothering|waiting for)(?: me)?")
_NO_BAN = r" (?:forget|know|understand|speak|read|have (?:the )?time|too|fancy|want to (?:read|miss))\b"
_TOLD = either(
    r"(?:i|we)(?:'ve| have)?(?: \w+ly| often| all)? (?:get|got|receive|have|run|own|manage|teach|spend|keep)",
    r"(?:i|we)(?:'m|'re| am| are)(?! after| looking for)|there(?:'s| is| are)",
    r"(?:i|we)(?:'ll| will| can)? (?:paste|type|give|send|drop|upload|feed|forward|post|write|reply|hate)",
    rf"(?:(?:when|whenever|if) )?(?:{THE} )?(?:\w+ )?{PEOPLE}(?: keep| are| is| often| all)? "
    r"(?:send|email|mail|writ|ask|drop|upload|post|submit|leav|messag|repl|forward|fill)\w*",
    r"(?:my|our|the)(?: \S+){1,2} (?:is|are|gets?|sends?|emails|writes) (?!\w+ed\b(?! (?:with|by)))\w+",
)
_WISH = words(
    r"needs?|wants?|(?:i|we)'d (?:like|love)|should|must|can you|could you|that (?:i|we)|for you to"
)
_BY_HAND_SO_FAR = words(r"currently|at the moment|right now|tired of|sick of|hate|spend|used to|have to")
_MYSELF = words(
    r"(?:send|post|reply|forward|put|add|enter|copy)\w*(?: \w+){0,6} (?:myself|ourselves|by hand|manually)",
    r"(?:i|we)(?:'ll| will| can) (?:do the |hit |press |click )?(?:send|post|forward)\w*(?! (?:it"
    r"|you) (?:an?|the|my)\b)",
    r"(?:i|we)(?: \w+){0,3} (?:hit|press|click) send",
    r"(?<=for me to )send|(?<=for us to )send",
    r"(?:send|post|reply)ing (?:is|isn't)(?: not| never)? (?:allowed|wanted|needed|forbidden|off)",
)
"""What the person keeps for themselves is ruled out for the team."""


class Clause(NamedTuple):
    text: str
    """As it was typed."""
    said: str
    """In small letters and one spelling."""
    allowed: str
    """The same, without what it rules out."""
    asked: str
    """The same, without what it only tells, such as "we get lots of replies"."""

    @property
    def ruled_out(self) -> str:
        return self.said[len(self.allowed) :]


def clauses_of(description: str) -> list[Clause]:
    texts = (text.strip(" ,:-*•") for text in _BETWEEN.split(description))
    return [_clause(text) for text in texts if any(map(str.isalpha, text))]


def _clause(text: str) -> Clause:
    said = text.lower()
    for spelling, usual in _SPELLINGS.items():
        said = re.sub(spelling, usual, said)
    allowed = said
    ban = re.search(rf"{_NOT}(?!{_NO_BAN})", said)
    # "Never send without asking" does ask for sending, and for asking.
    if ban and not re.search(_UNLESS, said[ban.end() :]):
        allowed = said[: ban.start()]
    elif not ban and (waived := re.search(f"{_NOT_ASKING}$", said)):
        allowed = said[: waived.start()]
    if (own := re.search(_MYSELF, allowed)) and not re.search(_BY_HAND_SO_FAR, allowed):
        allowed = allowed[: own.start()]
    asked = re.sub(_MYSELF, "", allowed)
    if told := re.match(rf"(?:(?:so|and|now|right now|currently|every \w+),? )?{_TOLD}\b", asked):
        rest = asked[told.end() :]
        wish = re.search(rf"{_WISH}|\b(?:to|and) (?={VERB}\b)|: |\s[-–—]\s", rest)
        asked = rest[wish.start() :] if wish else ""
    return Clause(text, said, allowed, asked)
