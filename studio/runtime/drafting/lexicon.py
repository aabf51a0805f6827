"""Kinds of English word, as patterns for text in small letters. The cues are made of them."""


def either(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def words(*patterns: str) -> str:
    return rf"\b{either(*patterns)}\b"


def near(most: int = 4) -> str:
    """A few words of the same sentence. Every gap is bounded, so that matching takes linear time."""
    return rf",?(?:\s\S{{0,40}}[^\s.]){{0,{most}}}?\s"


NEAR, FAR = near(), near(9)
MAILS = r"(?:e-?)?mails?"
INBOX = r"(?:inbox(?:es)?|mailbox(?:es)?|gmail|outlook)"
FOLDER = r"(?:folders?|director(?:y|ies)|dir|shared drive|dropbox)"
DAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
EVERY = r"(?:every|each|once an?|once per|twice an?|per)"
IT = r"(?:it|them|that|this|those|these|each(?: one)?|every ?(?:one|thing)|any ?thing|all)"
THE = r"(?:an?|the|my|our|their|its|his|her|this|these|those|some|any|each|every|all)"
CHAT = either(
    r"slack|discord|mattermost|google chat|(?:microsoft|ms|on|to|in|into|via|over) teams|webhook",
    r"(?:the|our|my|team|group|work|teams)(?: [\w#-]+){0,2} (?:chat|channel)(?! ?(?:bot|logs?|transcripts?))",
)
TABLE = either(
    r"spread ?sheets?|excel|csv|xlsx?|workbooks?|google sheets?|tracker|ledger",
    r"(?:an?|the|my|our|one)(?: [\w'-]+){0,2} (?:table|(?<!cheat )(?<!fact )sheet|log|register)",
)
DOCUMENTS = either(
    r"handbooks?|manuals?|faqs?|documents|documentation|docs|knowledge ?base|kb|wiki|polic(?:y|ies)",
    r"guidelines|rules|pdfs|help (?:centre|center|articles|pages)|guides?|rule ?books?|regulations|by-?laws",
    r"procedures|sops?|runbooks?|playbooks?|terms and conditions|t&cs|syllabus|textbooks?|brochures?",
    r"catalog(?:ue)?s?|price ?lists?|(?:data|spec|fact|info) ?sheets|(?:welcome|info\w*|induction) pack",
    r"(?:lecture|course|class|study) (?:notes|materials?|slides)|paperwork|lease|agreement|constitution",
    r"binder",
    r"leaflets?|booklets?|instruction (?:books?|sheets)|intranet",
    r"(?:internal|support|help) (?:pages|articles)",
)
LANGUAGE = either(
    r"(?:(?:brazilian|european|mexican|canadian|swiss|simplified|traditional) )?"
    r"(?:english|french|german|spanish|italian|portuguese|dutch|polish|romanian|russian|ukrainian|czech"
    r"|slovak|hungarian|greek|turkish|arabic|hebrew|persian|farsi|urdu|hindi|bengali|punjabi|gujarati|tamil"
    r"|chinese|mandarin|cantonese|japanese|korean|vietnamese|thai|indonesian|malay|tagalog|swahili|somali"
    r"|swedish|norwegian|danish|finnish|icelandic|welsh|irish|catalan|bulgarian|croatian|serbian|slovenian"
    r"|lithuanian|latvian|estonian|albanian|nepali|pashto|kurdish|amharic|afrikaans|flemish)"
)
FIELD = either(
    r"names?|dates?|totals?|amounts?|prices?|costs?|quantit(?:y|ies)|qty|numbers?|address(?:es)?|phones?",
    r"emails?|deadlines?|owners?|suppliers?|vendors?|shops?|senders?|company|titles?|authors?|ids?|vat|tax",
    r"skills|experience|salary|rent|parties|locations?|postcodes?|references?|skus?|items?|products?|times?",
    r"values?|years?|sizes?|weights?|readings?|terms?|periods?|customers?|codes?|expiry|budget|decisions",
    r"merchants?|stores?|employers?|hours|ratings?|town|city|country|category|subjects?|status|currency",
    r"payee",
)
ROLE = either(
    r"lawyers?|accountants?|customers?|investors?|optimists?|pessimists?|realists?|s[ck]eptics?|cynics?",
    r"fans?",
    r"engineers?|designers?|marketers?|doctors?|nurses?|teachers?|parents?|students?|teenagers?|economists?",
    r"historians?|scientists?|philosophers?|competitors?|c[eftm]o|recruiters?|coach|advocate|users?|buyers?",
    r"analysts?|developers?|managers?|experts?|therapists?|landlords?|tenants?|critics?|readers?|person|guy",
)
PEOPLE = either(
    r"people|customers?|clients?|users?|staff|employees?|colleagues?|suppliers?|vendors?|tenants?|guests?",
    r"students?|parents?|patients?|members?|applicants?|candidates?|visitors?|volunteers?|residents?|folks",
    r"someone|somebody|anyone|everyone|everybody|new (?:starters|hires|joiners)|contractors?|drivers?",
    r"buyers?",
)
WRITING = either(
    r"posts?|articles?|essays?|stor(?:y|ies)|poems?|letters?|emails?|speech(?:es)?|scripts?|blurbs?|bios?",
    r"captions?|slogans?|taglines?|headlines?|descriptions?|ads?|adverts?|copy|newsletters?|brief(?:ing)?s?",
    r"reports?|proposals?|pitch(?:es)?|announcements?|messages?|notes?|reminders?|tips?|jokes?|quiz(?:zes)?",
    r"ideas?|plans?|recipes?|tweets?|listings?|outlines?|agendas?|haikus?|itinerar(?:y|ies)|memos?|intros?",
    r"one-pager|write-?up|paragraphs?|press release|repl(?:y|ies)|responses?|prompts?|greetings?|invites?",
)
PAPERS = either(
    r"files?|pdfs?|scans?|invoices?|receipts?|cvs?|r[eé]sum[eé]s?|contracts?|reports?|documents?|docs?",
    r"forms?|transcripts?|statements?|papers|essays|timesheets?|leases|delivery notes?",
)
VERB = either(
    r"add|alert|answer|archive|ask|block|boil|book|bucket|bung|calculate|call|categori[sz]e|check|chuck",
    r"classif(?:y|ie)|collect|combine|come|compose|condense|convert|create|cut|decide|delete|dig|draft|drop",
    r"dump|enter|explain|extract|fetch|figure|file|fill|find|fire|flag|forward|generate|get|give|google|grab",
    r"hand|have|hide|hold|jot|keep|label|leave|let|list|log|look|make|mark|mask|merge|need|note",
    r"notif(?:y|ie)",
    r"open|pass|pick|ping|polish|pop|post|prepare|print|produce|publish|pull|push|put|rate|read|record",
    r"redact",
    r"remove|repl(?:y|ie)|research|respond|review|revise|rewrite|roll|route|run|save|scrub|search|send|share",
    r"shoot|shorten|show|sort|split|stick|store|strip|suggest|sum|summari[sz]e|tag|take|tell|thank|translate",
    r"triage|turn|tweet|update|upload|use|wait|want|whip|work|write",
    r"assign|break|bring|capture|clean|compare|compile|copy|count|distil|do|go|group|identify|improve|judge",
    r"knock|rank|redo|rephrase|reword|say|scan|score|see|separate|shrink|skim|spit|spot|squash|tidy|trim",
)
