"""The everyday ways to ask for each step, as patterns for a clause in small letters."""

from studio.runtime.drafting.lexicon import (
    CHAT,
    DOCUMENTS,
    FAR,
    FIELD,
    IT,
    LANGUAGE,
    MAILS,
    NEAR,
    PEOPLE,
    ROLE,
    TABLE,
    THE,
    WRITING,
    near,
)
from studio.runtime.drafting.plan import Action

_SHORT = r"(?:short|quick|brief|shorter|two-line|one-line|\w+-minute)"
_FEW = r"(?:an?|one|two|three|four|five|six|ten|\d+|a few|a couple of|a handful of)"
_UNITS = r"(?:bullets?|bullet points|lines?|sentences?|paragraphs?)"
_SECRETS = (
    r"(?:(?:personal|sensitive|private|confidential|identifying|contact|bank|card|payment) "
    r"(?:info\w*|stuff|data|details|numbers?|bits)|(?:phone|account) numbers|passwords?|secrets"
    r"|credit cards?)"
)
_ANYONE = r"(?:an?|my)(?: [\w-]+){1,3}"
_BY_ENDING = r"(?!letter|poster|newsletter|reminder|number)\w{2,20}(?:er|or|ist|ian)"
_SOMEONE = rf"(?:an?|my)(?: [\w-]+)? (?:{ROLE}|{_BY_ENDING})"
_OTHER_AGENT = r"(?:another|a second|second|the other|one more|someone|somebody|something)"
_LOOK = r"(?:check|review|see|look|verify|edit|read|eyeball|vet|glance|tweak|double-check|go over|proof|skim)"
_ALLOW = r"(?:ok|okay|ok'?d|okayed|approved?|confirm(?:ed)?|agreed?|sign(?:ed)?|sa(?:y|id)|click|nod)"
_ONE_OF_US = r"(?:me|us|a (?:human|person)|(?:my|the|our) (?:boss|manager))"
LOOSE: dict[Action, tuple[str, ...]] = {
    "guard": (
        rf"(?:remov|strip|mask|hid|scrub|blank|black|block|filter|censor|tak|leak|screen|wip|catch)\w*"
        rf"{near(6)}{_SECRETS}|{_SECRETS}{near(6)}(?:out|removed|stripped|masked|hidden|through|scrubbed)",
        r"scrub\w*|sanitis\w+|sanitiz\w+|anything (?:identif\w+|personal|sensitive|confidential)|gdpr",
        rf"(?:remov|strip|mask|hid|blank|black)\w*{near(2)}(?:names|addresses)",
        r"(?:names|addresses) (?:removed|out)",
        r"(?:personal|sensitive|confidential) (?:info|stuff)|jailbr\w+|injection|hijack\w*|de-?identif\w+",
        rf"(?:trick|manipulat|fool)\w* (?:it|the \w+)|(?:ignore|override){near(2)}instructions",
        rf"(?:take|takes|leave|leaves|cut|cuts|blanks?) out{near(2)}names|(?:talk|trick|con)\w* it into",
        r"off the rails",
        rf"(?:block|stop|catch|refus|reject|screen|filter|protect|guard)\w*{near(6)}(?:attacks?|tricks?"
        r"|malicious|dodgy|manipul\w+)",
        rf"(?:lose|drop|ditch|delete|without|no|minus){near(2)}{_SECRETS}",
        r"(?:nasty|hidden|sneaky|malicious) instructions",
        r"(?:can't|cannot|not|n't) be (?:tricked|fooled|manipulated|abused|talked)|off[- ]script",
        rf"keeps?{near(3)}{_SECRETS}{near(2)}(?:away|safe|private|secret)|keeps? out",
        rf"(?:block|filter|refus|screen)\w*{near(2)}(?:inappropriate|abus\w+|unsafe|harmful|nasty)",
    ),
    "sort": (
        rf"(?:split|separat|divid|group|bucket|label|tag|mark|flag|rate|rank|grade|class|sift|bin)\w*"
        rf"{FAR}(?:or|into|vs|by (?:topic|type|theme|department|urgency|priority|sentiment))",
        r"(?:split|separate|sift)s? (?:\w+ ){1,4}from",
        r"(?:which|what) (?:ones|category|kind|type|department|team)",
        rf"whether{FAR}or|(?:say|work out|figure out|know|see|judge|spot)s?{near(3)}if{FAR}or",
        rf"(?:is it|are they){FAR}or",
        r"buckets|piles|categories|by (?:urgency|priority|sentiment|topic)|how (?:urgent|serious|angry)",
        r"(?:is (?:this|it|each)|whether)(?: \w+){1,3},(?: \w+){1,3},? or",
        r"shortlist\w*|(?:label|tag|flag)s? (?:it|them|each|every\w*|any\w*|the)|\w+ or not",
        r"[a-z]+ ?/ ?[a-z]+(?: [a-z]+)? ?/ ?[a-z]+",
        r"which (?:\w+ ){0,3}(?:are|is)(?: \w+){1,3}(?:,| and) which",
        rf"(?:tell|pick|weed|filter)s?{NEAR}apart",
        r"(?:weed|filter)s? out|(?:right|correct) (?:team|department|category|queue|label)",
        r"(?:good|bad|yes|hot) or \w+",
        rf"(?:spot|identif|detect|separat)\w*{NEAR}(?:spam|urgent|complaints?|angry|phishing|scams?)",
        r"sentiment",
        r"^(?:\w+ ){1,2}or \w+$|(?:pick|keep|find|choose|select|only)s?(?: out)? (?:the ones|those|which)",
        r"relevant to",
    ),
    "answer": (
        r"(?:look\w*|check\w*|us(?:e|es)|out of|based on|goes by|going by|according to|per|knows?|cit\w+"
        r"|quot\w+|stick\w* to)"
        rf"{NEAR}{DOCUMENTS}|what{NEAR}{DOCUMENTS} says?|q ?& ?a|answers? (?:are|is) (?:all )?in",
        rf"(?:questions?|ask|chat|answer\w*){near(5)}(?:about|of|with|from|using) (?:my|our|these){near(2)}"
        r"(?:notes|files|contracts?|papers|reports|minutes|materials?|records)",
        rf"go(?:ing|es)? off{NEAR}{DOCUMENTS}",
        rf"what (?:the|our|my){near(2)}(?:terms|contract|notes|book) says?",
    ),
    "extract": (
        r"(?:fish|dig|lift|rip|tease)s? out|action items|(?:key|contact|main) details",
        r"who(?:'s| is) doing what",
        rf"(?:pull|grab|get|find|need|want|note|record|log|capture|take|collect|list|read|copy|jot|with)\w*"
        rf"{NEAR}{FIELD}(?:,| and| &| \+){near(5)}{FIELD}",
        rf"{FIELD},{near(3)}{FIELD}(?:,| and){near(3)}\w+",
        r"who (?:\w+ (?:to )?do(?:ing)?|owes|ordered|owns|does|bought) what",
        r"(?:the|its|their) (?:details|fields|particulars|figures) (?:from|out|off|of)|scrapes? out",
        rf"{FIELD}(?:,| and|, and) (?:\w+ )?{FIELD} (?:from|of|out|off|in|into|to)|to-?do list|to-?dos",
        rf"{FIELD}, (?:\w+ ){{0,2}}\w+,? and (?:\w+ )?{FIELD}",
        rf"\w+, (?:\w+ )?\w+,? and (?:\w+ )?{FIELD}(?= from| of| in|$)",
        r"(?:who|what|when|where|how much)(?: \S+){0,3}, (?:who|what|when|where|how m\w+)",
        rf"(?:sheet|table|spreadsheet|log) (?:of|with){NEAR}{FIELD}",
    ),
    "summarise": (
        rf"(?:boil|cut|trim|slim|whittl|distil|shrink|squeez|squash|par)\w*{NEAR}down|distil\w*",
        rf"sums? {IT} up",
        r"round-?ups?|run-?downs?|low-?down|synopsis|overview|highlights|takeaways?|nutshell|abstract|tl ?dr",
        rf"{_SHORT} (?:version|take|update|brief)|(?:catch|fill|brief)(?:es|s)? (?:me|us)(?: up| in| on)",
        r"(?:important|key|main|best|big) (?:bits|parts|stuff|things|ideas|findings|themes|stories)",
        r"essentials",
        rf"what(?:'s| is| was)? (?:new|happened|going on|matters|important)|what {IT}(?:'s| is| are)? about",
        r"bottom line|what i(?:'ve)? missed|what i need to know|cliff ?s? ?notes|one-liner",
        rf"make {IT} shorter",
        rf"(?:tell|give)s? (?:me|us){near(2)}{_FEW} {_UNITS}|(?:into|to) {_FEW} bullet\w*",
        rf"{_UNITS} (?:on|per) each",
        rf"{_FEW} (?:short )?{_UNITS}(?: max| back| each| (?:on|about) (?:it|what|them)|,|$)|briefly",
        r"in (?:short|brief)",
        r"on about|what(?:'s| is) in (?:it|them|each|there)|the (?:short|gist|upshot|headlines? only)",
        r"skim\w*",
        r"(?:squash|compress|shrink|abridge|trim|digest)e?s?|too long|what (?:have|did) i miss\w*|pr[eé]cis",
        r"bite-?size\w*",
        r"(?:crux|essence|skinny|top ?lines?|short and sweet)|(?:in|as|to) (?:under |about )?\d+ words",
        r"bullet[- ]point (?:it|them)",
        rf"keeps? {IT} (?:brief|short)|up to (?:speed|date) (?:on|with)|in the loop",
        rf"tell me{near(2)}what {IT} says?|, short$",
        r"what(?:'s| is| are)?(?: \w+){1,3} about|what(?:'s| is) waiting",
        r"(?:overall|big|general) (?:picture|idea)",
        r"what (?:came in|has come in|they say|each (?:one )?says)",
        r"(?:main|key|top) (?:complaints|issues|messages|facts|risks)",
        r"bare bones|catch\w* (?:me|us) up|(?:main|key) (?:decisions|arguments|news|changes|results)",
        rf"{_FEW} {_UNITS} about it",
        r"wrap-?up|worth knowing|debrief|a (?:line|sentence)(?: or two)? (?:on|about|for|per)",
        r"the (?:waffle|fluff)|short (?:record|account|note) (?:of|on)",
    ),
    "translate": (
        rf"(?<!plain )(?<!simple )(?:into|to|in) {LANGUAGE}|{LANGUAGE} (?:versions?|cop(?:y|ies)|summar\w+)",
        rf"(?:reads?|speaks?|understands?) (?:only )?{LANGUAGE}|{LANGUAGE}[- ]speak\w+",
        rf"{LANGUAGE}(?:,| and) {LANGUAGE}",
        r"(?:an?|and) (?:\w+ )?translations?|(?:other|several|their own|\w+ different) languages",
        rf"(?<!from )(?<!plain )(?<!simple )(?<!'s )(?<!is )(?<!my )(?<!good ){LANGUAGE}(?=$|,| too"
        r"| as well| only)",
        rf"the {LANGUAGE} for",
    ),
    "views": (
        r"devil's advocate|(?:both|all|different|opposing) sides|personas?|panel|focus group|sounding board",
        rf"(?:bounce|run)s?{NEAR}(?:off|past|by) an?|weighs? in|(?:different|several|three|their) takes?",
        rf"(?:what|how){FAR}{ROLE}{near(5)}(?:would|thinks?|reacts?|makes? of)|each{near(2)}thinks?",
        rf"(?:what|how) would{NEAR}{ROLE}|argu\w+{NEAR}(?:against|for|out)|upsides and downsides|hats|lenses",
        rf"(?:feedback|reactions?|thoughts|hear|input) from{NEAR}{ROLE}(?:,| and)|through the eyes",
        rf"{_SOMEONE}, (?:{_ANYONE},? ){{1,4}}and (?:an?|my)|(?:hear|feedback) from {_ANYONE},? (?:and|an?)",
        r"argue|(?:different|several|three|few) (?:opinion|voice|mindset|standpoint)s?|board of advis\w+",
        r"jury",
        r"role-?play\w*|each (?:give|say|have|offer)s? (?:their|its|a)|two cents",
        rf"one (?:for|in favour){NEAR}one against",
        r"(?:dis)?agree with each other|where they (?:dis)?agree",
        rf"(?:show|pitch|put)s?{NEAR}to {_SOMEONE}(?:,| and) an?",
    ),
    "specialists": (
        r"(?:agent|one|someone|bot|ai) in charge|(?:boss|lead|manager|head|chief|main) (?:agent|bot|ai)",
        rf"(?:hand|farm|dish|dol|parcel|shar|giv)(?:e|es|s|ing)? out{near(2)}(?:jobs|tasks|work|bits|parts"
        r"|to)",
        rf"(?:split|divid|divv|assign|break)\w*{near(2)}(?:work|jobs?|tasks?){near(2)}(?:between|among|to"
        r"|across)",
        rf"(?:manager|boss|lead(?:er)?|planner|director|dispatcher|foreman|chief){near(3)}"
        r"(?:hands?|passes|assigns|directs|picks|splits|calls|brings|farms|decides who|runs|manages|over)",
        rf"(?:pass|hand|send|giv|assign|farm)\w*{NEAR}(?:pieces|parts|bits|tasks|jobs|work"
        r"|questions?) (?:\w+ )?to an?",
        r"(?:project|team) (?:lead|manager) (?:that|who|with)|(?:team|crew) of (?:\w+ )?(?:agents|helpers)",
        r"coordinat\w+|sub-?agents|(?:right|best) (?:agent|helper)|(?:led|run|headed) by an?|oversee\w*",
        r"(?:people|agents|helpers|assistants|workers|team) (?:under|reporting to|beneath)|up top",
        r"at the top|in charge",
        r"whoever (?:knows|fits|is best)|(?:calls? on|brings? in|pulls? in|picks?) (?:the right|whichever)",
        r"front desk",
        rf"{_SOMEONE}, (?:{_ANYONE},? ){{1,4}}or an?|(?:one|an agent|a helper) for \w+, (?:one|another) for",
        r"(?:an?|one) (?:lead|boss|manager|chief|head) (?:to|who|that)|someone for \w+",
        r"(?:head|chief|lead|senior) \w+ (?:who|that) (?:gets|has|asks|tells|directs)",
    ),
    "calculate": (
        rf"(?:work|figure)s? out{NEAR}(?:costs?|prices?|totals?|quotes?|tax|vat|interest|\w*payments?"
        r"|margins?"
        r"|how (?:much|many)|pay|tips?|bills?|discounts?|owe\w*|dos\w+|mileage|overtime|quantities|amounts)",
        rf"the sums|do sums|(?:add|tot)s? (?:{IT} )?up|crunch\w*|percentages?|multipl(?:y|ies|ication)",
        rf"(?:numbers|figures|totals){NEAR}(?:right|exact|correct|accurate|spot on)|\d+(?= ?%| percent)",
        rf"split{near(2)}bill",
        r"(?:exact|accurate|correct) (?:numbers|figures)|compound interest|unit conversions?",
        rf"how (?:much|many){FAR}(?:costs?|owes?|need|pay|comes? to|left|save)",
        rf"what {IT}(?:'ll| will| would) cost",
        r"(?:do|does|check|checks|run|runs) the (?:numbers|figures)|number[- ]crunch\w*|sums|totals? up",
        r"to the (?:penny|cent)",
        rf"converts?{NEAR}(?:grams|ounces|metric|miles|litres|cups|euros|dollars)|scales?{near(2)}recipes?",
        r"\d ?[x*+] ?\d+",
        r"(?:amounts|quantities|conversions) (?:right|exact)",
    ),
    "search": (
        r"googl(?:es|ing)|google(?! (?:chat|sheets?|docs?|drive|calendar|reviews?|forms?))",
        r"on the (?:web|net)",
        r"(?<!my )(?<!our )(?<!the )(?<!a )research(?:es)?(?! papers?| notes| articles?)|fact-?check\w*",
        rf"(?:dig|scour|hunt|trawl|see what)\w*{FAR}(?:web|internet|online)|digs? (?:up|around)|reads? up on",
        rf"looks? (?:{IT} )?up|(?:find|search)(?:e?s)?{near(2)}(?:latest|recent|current|sources)",
        r"(?:off|from|around|across) the (?:web|net|internet)|(?:what's|what is) out there|bing|searches",
        r"search for",
        rf"(?:find|get|see|learn)s?{NEAR}online",
        r"the (?:web|internet)(?! ?(?:page|site|address|form|shop|team))",
        r"(?:few|some|several|reliable) sources|scouts?",
    ),
    "read_page": (
        r"(?:this|that|a|the|any|each)(?: \w+)? (?:url|web ?page|web address)|urls",
        r"(?:from|at|behind) (?:a|the) link",
        r"url|(?:their|its|a company's) (?:website|homepage|site)(?! ?(?:chat|visit))",
        r"(?:go(?:es)? to|visits?|opens?|looks? at) (?:the|a|this)(?: \w+)? (?:page|site|website)",
    ),
    "review": (
        rf"{_OTHER_AGENT}{near(3)}(?:check|review|read|look|go|mark|grad|scor|tear|rip|poli|improv|vet"
        r"|judg)\w*",
        r"(?:pick|poke)s? holes|(?:tear|rip|pull|pick)s? it apart|back and forth|pair of eyes|nitpick\w*",
        r"checker",
        rf"(?:until|till){near(3)}(?:good|decent|right|ready|happy|satisfied|perfect|solid|passes|tight|reads"
        r"|polished|sounds|shines)|keeps? (?:improving|polishing|refining|rewriting|tweaking|going)",
        r"(?:few|couple of|several|two|three) (?:rounds|passes)|quality[- ]check\w*|iterat\w+|second pass",
        r"(?:double|sanity)[- ]checks?|checks? its own|proof-?read\w*",
        r"(?:look|go|read|check)(?:e?s)? over (?:it|(?:my|the) (?:draft|essay|text|writing|result))",
        r"keeps? (?:fixing|redoing|at it)|in a loop|loops? until",
        r"(?:gives?|giving) (?:\w+ )?(?:feedback|notes)|(?:sends?|hands?|kicks?) it back|red pen|fussy",
        r"picky|redrafts?",
        rf"(?:have|has|get|gets) {IT} (?:checked|proofed|vetted|edited|marked|polished)",
        r"up to (?:scratch|standard|par)",
        r"redo(?:es)?|(?:another|the other)(?: \w+)? (?:is|as|plays) (?:the|an?)|rejects? (?:weak|bad)",
        r"(?:then|and) improves?",
        r"(?:tighten|sharpen|refine|improve)s? (?:it|them)|(?:few|couple of|several) times",
        r"second opinion on it",
    ),
    "combine": (
        r"(?:one|a single|1)(?: big| short| overall| combined)? (?:page|report|overview|summary|digest"
        r"|document"
        r"|briefing|write-?up|round-?up|note|memo)(?! (?:each|per|for each|of each))",
        rf"(?:roll|pull|put|bring|stitch|tie|wrap|lump)s?{NEAR}together|rolls? {IT} (?:all )?up|of it all",
        r"(?:common|recurring|main) themes|big picture|consolidat\w+|collat\w+|compil\w+|the (?:whole )?lot",
    ),
    "approve": (
        r"approv\w+|(?<!keep )(?<!people )(?<!customers )ask(?:s|ing)? (?:me|us|first|before)",
        r"sign(?:s|ed)?[- ](?:\w+ )?off|confirm(?:s|ing)?(?! the)",
        r"(?:my|our|the|a|for) (?:ok|okay|permission|go[- ]ahead|say[- ]so|blessing|nod|consent"
        r"|all[- ]clear)",
        r"(?:my|our) (?:review|confirmation|yes)|thumbs[- ]up|green[- ]?light",
        r"(?:final|last) (?:say|word|look)",
        rf"(?:check|clear|run|pass|go)\w*{near(3)}(?:with|past|by|through) (?:me|us)|human in the loop",
        rf"(?:lets? {_ONE_OF_US}|for {_ONE_OF_US} to|{_ONE_OF_US} (?:must|should|has to|needs to)"
        rf"|(?:i|we)(?:'d like to|'ll| will| can| get to| want to| wanna| need to| have to| must| should))"
        rf"(?: \w+ly| have a| take a| give \w+ a)?(?: quick)? (?:{_LOOK}|{_ALLOW}|once-over|decide)",
        rf"(?:once|after|until|till|unless|before|if|when|without) (?:i|we|me|us)(?:'ve| have|'m| am|'re)? "
        rf"(?:{_ALLOW}|{_LOOK}\w*|seen|happy|had a look|giv\w+|gave|tell|told|hit|press)",
        rf"show\w*{NEAR}(?:first|before\w*)",
        rf"(?:waits?|pauses?|holds?|stops?){near(2)}(?:for|until) (?:me|my|i)",
        rf"i {_LOOK}{near(3)}(?:first|before)|without (?:asking|checking|showing)|preview|veto",
        r"shows? (?:it|them|each) to me|ok from me",
        rf"(?:me|i|my|us|we)(?:'\w+)?{FAR}before (?:it|they|you|anything|(?:any|each|the) \w+ (?:go|get|is"
        r"|are)\w*)",
        rf"(?:me|i|us|we)(?:'\w+)?{near(6)}(?:before (?:send|post|sav|add|log|publish|writ|fil)\w+"
        r"|beforehand)",
        rf"(?:me|i|us|we)(?:'\w+)?{near(5)}first(?! thing| of| name| draft| \w+ of)",
        rf"(?:show|give)s? me{NEAR}to {_LOOK}",
        rf"(?:a chance|time) to {_LOOK}|so (?:that )?(?:i|we) {_LOOK}|yes or no from|subject to my",
        r"accept or reject",
        r"(?:human|manual) (?:check|review)\w*|check(?:s|ing)? (?:in )?first|my call|up to me",
        r"(?:needs?|gets?) my (?:eyes|tick)",
        rf"(?:a human|a person|someone here|i) (?:has|have|needs?) to agree|i{near(2)}(?:say|give) the word",
        rf"(?:i|me|we)(?:'\w+)?{near(6)}(?:say (?:yes|no|so)|good to go|reject|turn it down|overrule"
        r"|the (?:ok|nod))",
        rf"sign(?:s|ed|ing)?{near(2)}off|(?:heard?|hearing) (?:back )?from me",
        r"\w+'s (?:ok|okay|go-ahead|say-so|permission)",
        rf"(?:have|has|make|get)s? me (?:to )?{_LOOK}",
        rf"(?:checked|reviewed|seen|vetted|ok'?d|okayed|cleared|read) by {_ONE_OF_US}",
        rf"(?:i|we) (?:ok|okay|vet|review|check|verify|eyeball) {IT}|for (?:my )?(?:review|checking)",
        r"needs? (?:my|our) \w+ing",
        rf"(?:i|we) (?:haven't|have not|didn't|hadn't)(?: \w+)? (?:{_LOOK}\w*|{_ALLOW}|seen)",
        r"had a (?:glance|peek|read)",
    ),
    "write": (
        rf"(?:turn|make|work|expand|flesh|convert)s?{NEAR}into|reword\w*",
        r"(?:whip|knock|dream|cook)s? (?:up|out)",
        rf"(?:create|make|produce|prepare|craft|invent|do|give|need|want|put together)s?{NEAR}{WRITING}",
        rf"(?:tidy|tidies|clean|polish|jazz|spruce|smarten)(?:e?s)? (?:{IT} )?up|make{NEAR}sound|writer",
        r"written",
        rf"(?:word|phrase)s? {IT}|have a go at",
    ),
    "table": (
        r"(?:onto|on|populate|as|build|make|want|need|like|give me|keep|out|create|produce"
        rf"|get)s?{near(2)}{TABLE}|^{TABLE}$",
        r"(?:an?|one|new) rows? (?:per|for|each)|tabulate\w*",
        rf"(?:touch|updat|fill|chang)\w*{near(2)}{TABLE}",
        r"rows? apiece",
    ),
    "save_draft": (
        r"(?:in|into|to|under) (?:my |the |our )?drafts|drafts folder|drafts? only|only drafts?|unsent",
        r"(?:save|leave|park|keep|prepare|write|want|make|create|have)s? (?:me )?(?:an? |the )?drafts?",
        rf"(?:repl\w+|answers?|responses?){near(2)}(?:ready|waiting|drafted)|drafts? (?:something|one)",
        rf"(?:prepare|prep|pre-?write|line up)s?{near(2)}(?:repl\w+|answers?|responses?)",
        r"^(?:only )?(?:an? |as )?drafts?$|(?:reply|response|answer) started|starts? (?:a|the) reply",
        r"suggested (?:repl\w+|responses?)",
        r"for (?:me|us) to(?= $)|sitting (?:there|in)",
    ),
    "reply": (
        r"(?:write|get|mail|email)s? back|acknowledg\w+|auto-?repl\w+|answers? (?:them|it|each|those|these)",
        rf"(?:thank|tell|let)s? (?:them|(?:the|each) sender|(?:the |each )?{PEOPLE})|goes out|go out",
        r"sends? back an?",
    ),
    "post": (
        r"(?:to|in|into|on) #[a-z][\w-]*|^(?:slack|discord)|(?:slack|discord) (?:it|them|me|us|the)",
        r"(?:slack|teams|discord) (?:message|alert|ping|post)",
        rf"(?:for|to|in|on)(?: the| our| my)(?: \w+)? (?:slack|discord|mattermost)|{CHAT} gets",
    ),
    "send": (
        rf"(?:emailed|mailed|sent|forwarded|delivered) (?:out|over|off|to (?:me|us|{THE}))",
        r"(?:(?<!what's )(?<!is )(?<!'s )in|to) my inbox",
        rf"(?:shoot|drop|fire|ping|get|want)s? (?:(?:me|us|them|off|\w+ \w+) )?an email|^{MAILS} (?:\w+ )?to",
        r"(?<!who )(?<!they )(?<!have )(?<!has )(?:emailed|mailed)(?! in| us| by| invoices| receipts)",
        rf"^{MAILS} (?:everyone|that|this)",
        r"(?:one|an|a \w+) email (?:around|at|each|every|with|of|a day|a week)",
        r"(?:as|in) (?:an|one|a single) email",
        rf"pass(?:ed|es)? (?:{IT} )?(?:on|along) to (?!an?\b)\w+",
        r"(?:'d love|'d like|want|get|receive)s? (?:an|one)(?: \w+)? email (?:\w+ing|with|of|about|when|if)",
        r"(?:gets?|be|is|are) (?:sent|forwarded|passed on) to",
    ),
}
