import pytest

from studio import bundled
from studio.project.check_keys import stored_key_problems
from studio.project.file import dumps, load
from studio.runtime.key_moves import into_keyring, where
from studio.runtime.kinds import CATALOGUE
from studio.runtime.loose_keys import as_data, loose_keys, with_keys_from, without_keys
from tests.support.teams import agent, node, parsed, project, team

KEY = "Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hs1Jf5G"
ADDRESS = "https://example.com/orders"


def having(step=None, mcp=None, **model):
    data = project(team({"a": step or agent()}, "ask > a > answer"))
    data["models"]["default"] |= model
    data["extensions"] = {"shop": {"kind": "mcp", "settings": mcp}} if mcp else {}
    return parsed(data)


def header(name, value):
    return having(node("http", address=ADDRESS, headers=[{"name": name, "value": value}]))


PLANTED = {
    "a › headers › X-Odd": header("X-Odd", KEY),
    "a › headers › Authorization": header("Authorization", f"Bearer {KEY}"),
    "a › address › token": having(node("http", address=f"{ADDRESS}?token={KEY}&q={{{{ input }}}}")),
    "a › body › odd": having(node("http", address=ADDRESS, method="POST", body=f'{{"odd": "{KEY}"}}')),
    "a › key": having(node("http", address=ADDRESS, key=KEY)),
    "a › sesame": having(agent(settings={"sesame": KEY})),
    "a › instructions": having(agent(f"Log in. The password is {KEY}")),
    "a › code › token": having(node("python", code=f'token = "{KEY}"\ndef run(input): return 1')),
    "Model “default” › api_key": having(api_key=KEY),
    "Model “default” › base_url": having(base_url=f"https://{KEY}@example.com/v1"),
    "Extension “shop” › args › password": having(
        mcp={"command": "db", "args": [f"postgres://me:{KEY}@db/x"]}
    ),
    "Extension “shop” › args › pass": having(mcp={"command": "db", "args": ["--pass", KEY]}),
    "Extension “shop” › env › ODD": having(mcp={"command": "db", "env": {"ODD": KEY}}),
    "Extension “shop” › env › SALT": having(mcp={"command": "db", "env": [{"name": "SALT", "value": KEY}]}),
    "Extension “shop” › url": having(mcp={"url": f"https://example.com/{KEY}/mcp"}),
}


@pytest.mark.parametrize("place", PLANTED)
def test_a_typed_key_is_found_and_taken_out(place):
    planted = PLANTED[place]
    keys = loose_keys(planted, to_share=True)
    assert [(where(planted, key), key.text) for key in keys] == [(place, KEY)]
    shared = into_keyring(planted, keys, remove_stuck=True).project
    assert KEY not in dumps(shared)
    assert loose_keys(shared, to_share=True) == []


@pytest.mark.parametrize("place", PLANTED)
def test_a_stored_copy_has_no_key_and_gets_it_back_from_one_that_has(place):
    stored = without_keys(PLANTED[place])
    assert KEY not in dumps(stored)
    assert without_keys(stored) == stored
    assert with_keys_from(stored, PLANTED[place]) == (PLANTED[place], 0)
    assert with_keys_from(stored, having()) == (stored, 1)


def moved(planted):
    moves = into_keyring(planted, loose_keys(planted, to_share=True))
    assert (moves.stuck, list(stored_key_problems(moves.project, CATALOGUE))) == ([], [])
    return as_data(moves.project), {key: entry for entry, key in moves.entries.items()}


def test_a_moved_key_reaches_the_same_place():
    data, entries = moved(header("X-Odd", f"Token {KEY}"))
    assert data["teams"]["main"]["nodes"]["a"]["settings"] == {
        "address": ADDRESS,
        "headers": [],
        "key": entries[KEY],
        "key_header": "X-Odd",
        "key_prefix": "Token",
    }
    args = ["--pass", "hunter22", "mysql://me:tr0ub4dor@db/x"]
    data, entries = moved(having(mcp={"command": "db", "args": args, "env": {"MODE": "fast"}}))
    assert data["extensions"]["shop"]["settings"] == {
        "command": "db",
        "args": ["--pass", "${env:PASS_KEY}", "mysql://me:${env:PASSWORD_KEY}@db/x"],
        "env": [
            {"name": "MODE", "value": "fast"},
            {"name": "PASS_KEY", "key": entries["hunter22"]},
            {"name": "PASSWORD_KEY", "key": entries["tr0ub4dor"]},
        ],
    }
    data, entries = moved(having(api_key=KEY))
    assert data["models"]["default"] == {"provider": "rehearsal", "key": entries[KEY]}


def test_a_password_for_something_else_does_not_become_the_models_key():
    data, entries = moved(having(db_password=KEY))
    assert data["models"]["default"] == {
        "provider": "rehearsal",
        "db_password_in_keyring": entries[KEY],
    }


def test_what_is_no_key_is_left_alone():
    harmless = [
        header("Authorization", "Bearer {{ results.login.token }}"),
        having(agent("If they forgot their password: explain how to reset it.")),
        having(mcp={"command": "db", "args": ["--token", "${env:T}"], "env": {"API_KEY": "<YOUR_KEY>"}}),
        *map(load, bundled.EXAMPLES.glob("*.json")),
    ]
    assert [key for one in harmless for key in loose_keys(one, to_share=True)] == []


def test_a_key_that_would_go_out_differently_stays_where_it_is():
    before = header("Authorization", KEY)
    keys = loose_keys(before)
    moved = into_keyring(before, keys)
    assert (moved.project, moved.entries, len(moved.stuck)) == (before, {}, 1)
