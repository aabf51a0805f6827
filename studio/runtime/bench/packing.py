"""Stores once what a recording repeats, since each turn of an agent sends all the turns before it."""

from collections import Counter

from studio.values import Json, encode

_MARK = "$"
_WORTH_SHARING = 80
MAX_UNPACKED_MEGABYTES = 64


def packed(values: list[Json]) -> tuple[list[Json], list[Json]]:
    """The values, in which `{"$": N}` stands for number N of the shared parts, and those parts."""
    uses: Counter[bytes] = Counter()
    numbers: dict[bytes, int] = {}
    shared: list[Json] = []

    def count(value: Json) -> None:
        if len(text := encode(value)) >= _WORTH_SHARING:
            uses[text] += 1
            if uses[text] == 1 and isinstance(value, dict | list):
                for inner in value.values() if isinstance(value, dict) else value:
                    count(inner)

    def pack(value: Json) -> Json:
        if uses[text := encode(value)] < 2:
            return inside(value)
        if text not in numbers:
            shared.append(inside(value))
            numbers[text] = len(shared) - 1
        return {_MARK: numbers[text]}

    def inside(value: Json) -> Json:
        if isinstance(value, dict):
            record = {key: pack(inner) for key, inner in value.items()}
            return {_MARK: record} if list(record) == [_MARK] else record
        return list(map(pack, value)) if isinstance(value, list) else value

    for one in values:
        count(one)
    return list(map(inside, values)), shared


def unpacked(values: list[Json], shared: list[Json]) -> list[Json]:
    """Raises ValueError for a part that is missing, or if the whole would be too large."""
    parts: list[tuple[Json, int]] = []

    def unpack(value: Json) -> tuple[Json, int]:
        if isinstance(value, dict) and list(value) == [_MARK]:
            if not isinstance(value := value[_MARK], dict):
                if not (isinstance(value, int) and 0 <= value < len(parts)):
                    raise ValueError("a shared part is missing")
                return parts[value]
        elif not isinstance(value, dict | list):
            return value, len(value) + 1 if isinstance(value, str) else 8
        inner = [unpack(one) for one in (value.values() if isinstance(value, dict) else value)]
        size = sum(one for _, one in inner) + (sum(map(len, value)) if isinstance(value, dict) else 0) + 1
        if size > MAX_UNPACKED_MEGABYTES << 20:
            raise ValueError(f"it unpacks to more than {MAX_UNPACKED_MEGABYTES} MB")
        items = [one for one, _ in inner]
        return dict(zip(value, items, strict=True)) if isinstance(value, dict) else items, size

    for one in shared:
        parts.append(unpack(one))
    whole: list[Json] = unpack(values)[0]
    return whole
