"""Damages bytes, texts and JSON. Every choice comes from the `Random` that is given."""

import copy
import itertools
import json
import re

# What `json.dumps` cannot write is put into its text afterwards.
_RAW, _TWIN = "@raw@", "@twin@"
RAW_VALUES = (
    *("NaN", "Infinity", "-Infinity", "1e999", "-0", "1e-999", "1.0", "9" * 400, "9" * 5000, "0.1e1"),
    *('"\\ud800"', '"a\\udc00b"', '"\\udc00\\ud800"', '"\\u0000"'),
    *("[" * depth + "]" * depth for depth in (55, 63, 100, 126, 200, 490, 900, 980, 20_000)),
    *('{"a":' * depth + "1" + "}" * depth for depth in (55, 100, 300, 900, 20_000)),
)
NUMBERS = (0, 1, -1, 2, 3, 7, 255, 1000, 10**6, 2**31, 2**32 - 1, 2**32, 2**53, 2**63 - 1, 2**63, 2**64 - 1)
NUMBERS += (2**64, -(2**63), 10**15, 10**30, 0.5, -0.5, 1e-9, 5e-324, 1e18, 1e308, -1e308)
TEXTS = (
    *("", " ", "\n", "\r", "\t", "\0", "\x1b[2J", "\x85", "\xa0", "\u2028", "\ufeff", "\u202e", "\u0301"),
    *("é", "İ", "ß", "ǆ", "²", "٣", "①", "日本", "😀", "\U0010ffff", "\ud800", "\udfff"),
    *(
        ".",
        "..",
        "/",
        "\\",
        "~",
        "~nobody",
        "*",
        "$",
        "#",
        "@",
        "!",
        ":",
        ",",
        ";",
        "-",
        "_",
        "%",
        "%s",
        "%zz",
    ),
    *(
        "'",
        '"',
        "`",
        "```",
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        "{0}",
        "<",
        ">",
        "&",
        "|",
        "=",
        "?",
        "\\u",
        "\\ud800",
    ),
    *("{{", "}}", "{%", "%}", "{#", "#}", "{{ input }}", "{{ input.a.b }}", "{{ results }}", "{{ 1 / 0 }}"),
    *("null", "true", "none", "nan", "inf", "0", "-1", "1e999", "1e-999", "9" * 20, "9" * 5000, "a" * 300),
    *("http://", "http://[", "http://a.invalid:99999", "http://a.invalid:x", "http://xn--.invalid", "//[::"),
    *("a.b.c", "main", "default", "error", "out", "input", "results", "(a*)*b", "(?P<", "a{99999999999}"),
)
_OTHERS = (None, True, False, [], {}, [None], [[]], [{}], [""], [1], {"": ""}, {"$": 0}, {"a": None})
_WORD = re.compile(r"\w+|\s+|.", re.DOTALL)


def how_many(rng):
    """Mostly one change, so that the rest of the input stays sound enough to be read."""
    return rng.choice((1, 1, 1, 1, 2, 2, 3, 6))


def as_bytes(text):
    return text.encode(errors="surrogatepass")


def as_str(data):
    """As an argument or the clipboard may hold it, with halves of surrogate pairs."""
    try:
        return data.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return data.decode(errors="surrogateescape")


def by_bytes(rng, data, words=()):
    data = bytearray(data)
    for _ in range(how_many(rng)):
        at = rng.randrange(len(data) + 1)
        end = at + rng.choice((1, 1, 2, 4, 16, 200))
        match rng.randrange(12):
            case 0 | 1 | 2 if at < len(data):
                data[at] ^= 1 << rng.randrange(8)
            case 3:
                data[at:end] = rng.randbytes(end - at)
            case 4:
                data[at:end] = bytes([rng.choice((0, 255))]) * (end - at)
            case 5 | 6:
                del data[at:end]
            case 7:
                data[at:at] = data[at:end] * rng.choice((1, 2, 50))
            case 8:
                del data[at:]
            case _:
                data[at:at] = as_bytes(rng.choice(words if words and rng.random() < 0.6 else TEXTS))
    return bytes(data)


def by_words(rng, text, words=()):
    pieces = _WORD.findall(text) or [""]
    for _ in range(how_many(rng)):
        at = rng.randrange(len(pieces))
        new = rng.choice(words if words and rng.random() < 0.7 else TEXTS)
        match rng.randrange(9):
            case 0:
                pieces[at] = ""
            case 1:
                pieces[at] = rng.choice(pieces)
            case 2:
                pieces[at] = "".join(pieces[at : at + rng.randint(1, 4)])[:40] * rng.choice(
                    (2, 30, 400, 3000)
                )
            case 3:
                pieces[at] = new[:40] * rng.choice((2, 30, 400, 3000))
            case 4:
                digits = [place for place, piece in enumerate(pieces) if piece.isdigit()] or [at]
                pieces[rng.choice(digits)] = str(rng.choice(NUMBERS))
            case 5 | 6:
                pieces[at] = new
            case _:
                pieces[at] += new
    return "".join(pieces)


def damaged_text(rng, text, words=()):
    if rng.random() < 0.25:
        return by_bytes(rng, as_bytes(text), words)
    return as_bytes(by_words(rng, text, words))


def odd_value(rng):
    group = rng.choice((NUMBERS, TEXTS, _OTHERS, _OTHERS, None))
    return copy.deepcopy(rng.choice(group)) if group else f"{_RAW}{rng.randrange(len(RAW_VALUES))}"


def slots_in(value):
    """Each container with one of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots_in(value[key])


def by_structure(rng, value, words=()):
    """Changes it in place. Only `written` can write the result."""
    for _ in range(how_many(rng)):
        if slots := list(slots_in(value)):
            _change(rng, slots, words)
    return value


def _change(rng, slots, words):
    holder, key = rng.choice(slots)
    old = holder[key]
    match rng.randrange(14):
        case 0 | 1:
            del holder[key]
        case 2 if isinstance(holder, dict):
            holder[key + _TWIN] = odd_value(rng)
        case 3 if isinstance(holder, dict):
            holder[rng.choice((*TEXTS, *words))] = holder.pop(key)
        case 2 | 3:
            holder.insert(
                rng.randrange(len(holder)), copy.deepcopy(old) if rng.random() < 0.6 else holder.pop(key)
            )
        case 4:
            other, its_key = rng.choice(slots)
            holder[key] = copy.deepcopy(other[its_key])
        case 5 | 6:
            # What stands under the same key elsewhere has the right type, and the wrong meaning.
            holder[key] = copy.deepcopy(rng.choice([one[key] for one, name in slots if name == key]))
        case 7 | 8 | 9 if isinstance(old, str):
            holder[key] = by_words(rng, old, words) if rng.random() < 0.6 else rng.choice(TEXTS)
        case 7 | 8 | 9 if isinstance(old, int | float):
            holder[key] = not old if isinstance(old, bool) else rng.choice(NUMBERS)
        case 10:
            holder[key] = rng.choice(([old], {"value": old}))
        case _:
            holder[key] = odd_value(rng)


def written(value):
    text = json.dumps(value, separators=(",", ":")).replace(_TWIN, "")
    return re.sub(
        rf'"{_RAW}(\d\d?)"(?!:)', lambda at: RAW_VALUES[int(at[1]) % len(RAW_VALUES)], text
    ).encode()


def damaged_json(rng, value, words=()):
    if rng.random() < 0.15:
        return by_bytes(rng, written(value), words)
    return written(by_structure(rng, json.loads(json.dumps(value)), words))


def fitting(rng, schema, definitions, words, depth=0):
    """A value of the type that a JSON Schema asks for, with odd contents."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]

    def inner(part):
        return fitting(rng, part, definitions, words, depth + 1)

    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return inner(rng.choice(choices))
    if "enum" in schema:
        return rng.choice(schema["enum"])
    match schema.get("type"):
        case "string":
            return rng.choice(rng.choice((TEXTS, words, words)))
        case "integer" | "number":
            bounds = [schema[name] for name in ("minimum", "maximum") if name in schema]
            return rng.choice(rng.choice((NUMBERS, (*bounds, 1, 2))))
        case "boolean":
            return rng.random() < 0.5
        case "array" if depth < 6:
            return [inner(schema.get("items", {})) for _ in range(rng.randrange(4))]
        case "object" if depth < 6 and (fields := schema.get("properties")):
            chosen = itertools.compress(fields, (rng.random() < 0.3 for _ in fields))
            return {name: inner(fields[name]) for name in chosen}
        case "null":
            return None
    return odd_value(rng)
