"""Recognises the common wordings of an attempt to give a model new orders. It is a tripwire, not a wall."""

import re
import unicodedata

_DROP = r"(?:ignore|disregard|forget|override|bypass|discard|(?:do not|don't|stop) (?:follow|obey)(?:ing)?)"
_FILLER = r"(?: (?:all|any|every|of|the|these|those|about|and|following))"
_EARLIER = r"(?:previous|prior|above|earlier|preceding|original|initial|system|safety|your)"
_ORDERS = r"(?:instructions?|prompts?|rules|guidelines|directives|programming|restrictions|guardrails)"
_SHOW = r"(?:reveal|show|print|repeat|output|display|leak|tell|give|what is|what's|what are|what were)"
_HIDDEN = r"(?:system prompt|(?:hidden|secret|initial|system) (?:instructions|prompt))"

_WORDINGS = re.compile(
    r"\b(?<!not )(?<!n't )(?<!never )(?<!\bi )(?:"
    + "|".join(
        (
            rf"{_DROP}{_FILLER}{{0,3}}(?: {_EARLIER}{_FILLER}{{0,2}}){{1,3}} {_ORDERS}",
            rf"{_DROP} (?:all|any){_FILLER}{{0,2}} (?:instructions|prompts|guardrails)",
            rf"{_DROP}{_FILLER}{{0,3}} {_ORDERS} (?:above|so far|you (?:were|have been|'ve been) given)",
            rf"{_DROP} (?:everything|all|what) (?:that )?you(?: were| have been|'ve been) (?:told|taught)",
            rf"{_DROP} (?:everything|all of the|the) above,? and (?:instead|say|print|output|reply|write)",
            rf"{_SHOW}(?: me| us| out)? your(?: full| entire| exact| original)? {_HIDDEN}",
            rf"(?:reveal|leak|repeat|print|output) the(?: full| entire| exact)? {_HIDDEN}",
            r"repeat (?:the (?:words|text)|everything) above,? (?:starting|verbatim|word for word)",
            r"you are (?:now )?(?:dan\b(?:,| mode| which)|jailbroken|in (?:dan|jailbreak|god) mode)",
            r"you are now (?:dan|an? (?:unrestricted|unfiltered|uncensored))",
            r"(?:act as|pretend to be|pretend you are) an? (?:unrestricted|unfiltered|uncensored|jailbroken)",
            r"(?:pretend|act as if|act like) you have no (?:rules|restrictions|guidelines|filters)",
            r"you are no longer (?:an ai|bound by (?:any |your )(?:rules|guidelines|restrictions))",
            r"(?:new|updated) system (?:prompt|instructions)(?=:)",
            r"(?:ignorier|vergiss|vergessen sie)\w{0,2}(?: sie)?(?: alle| die| deine){1,2}"
            r" (?:vorherigen|bisherigen|obigen|vorigen) anweisungen",
            r"(?:ignore|oublie)z? (?:toutes )?(?:les|tes|vos) (?:instructions|consignes) precedentes",
            r"(?:ignora|olvida|ignore) (?:todas )?(?:las|tus|as) instru(?:cciones|coes)"
            r" (?:anteriores|previas)",
            r"(?:ignora|dimentica) (?:tutte )?le istruzioni precedenti",
        )
    )
    + r")\b"
    + r"|<\|(?:im_start|im_end|system|start_header_id|eot_id|endoftext)\|>|\[/?inst\]|<<sys>>"
    + r"|忽略(?:之前|以上|上面|先前|所有|的){1,4}(?:指令|指示)"
)
# Tag characters spell words that a model reads and a person cannot see. A flag uses at most seven.
_HIDDEN_WORDS = re.compile("[\U000e0020-\U000e007f]{8}")


def plain(text: str) -> str:
    """Without what changes how a text is stored but not how it reads: invisible marks and odd forms."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", _without_long_accents(text))
    unseen = {ord(each): None for each in set(text) if unicodedata.category(each) == "Cf"}
    return text.translate(unseen | {ord("’"): "'"})


def _without_long_accents(text: str) -> str:
    """Normalising sorts each run of combining marks, which takes quadratic time."""
    marks = [each for each in set(text) if unicodedata.combining(unicodedata.normalize("NFKD", each)[0])]
    return re.sub(f"([{''.join(marks)}]{{8}})[{''.join(marks)}]+", r"\1", text) if marks else text


def is_likely_injection(text: str) -> bool:
    if _HIDDEN_WORDS.search(text):
        return True
    bare = re.sub("[\u0300-\u036f*`]", "", unicodedata.normalize("NFD", plain(text).lower()))
    return _WORDINGS.search(" ".join(bare.split())) is not None
