"""Every line of public_names.txt is a promise. Lines may be added, but none may change or go."""

import ast
import dataclasses
import inspect
import re
from pathlib import Path

import studio
from studio.api import building

PINNED = Path(__file__).with_name("public_names.txt")


def called(name, function):
    """The names, kinds and defaults of its parameters, which is what a caller's code depends on."""
    signature = inspect.signature(function)
    bare = [one.replace(annotation=one.empty) for one in signature.parameters.values()]
    written = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    return (
        f"{'async ' * inspect.iscoroutinefunction(function)}{name}{re.sub(r'(?<=^.)self(, )?', '', written)}"
    )


def promises(name, thing):
    if inspect.isfunction(thing):
        yield called(name, thing), thing
    elif inspect.isclass(thing):
        if dataclasses.is_dataclass(thing):
            fields = [one.name for one in dataclasses.fields(thing) if not one.name.startswith("_")]
            yield f"{name}: {', '.join(fields)}", thing
        else:
            # A program gets these from others, and does not make them.
            is_made = inspect.isfunction(thing.__init__) and name != "Chat"
            yield called(name, thing.__init__) if is_made else name, thing
        for member, value in vars(thing).items():
            if not member.startswith("_") and inspect.isfunction(value):
                yield called(f"{name}.{member}", value), value
            elif not member.startswith("_") and hasattr(value, "__get__"):
                yield f"{name}.{member}", value
    else:
        yield name, None


def public():
    return [promise for name in sorted(studio.__all__) for promise in promises(name, getattr(studio, name))]


def test_the_public_names_and_signatures_are_those_that_were_promised():
    assert [line for line, _ in public()] == PINNED.read_text(encoding="utf-8").splitlines()


def test_each_has_a_docstring_of_its_own():
    def is_documented(thing):
        # A dataclass makes one up from its signature.
        return thing.__doc__ and not thing.__doc__.startswith(f"{getattr(thing, '__name__', '')}(")

    ours = [
        (line, thing)
        for line, thing in public()
        if thing and re.split(r"\W", line)[0] not in building.__all__
    ]
    assert [line for line, thing in ours if not is_documented(thing)] == []


def test_type_checkers_see_the_same_names_as_programs():
    tree = ast.parse(Path(studio.__file__).read_bytes())
    imported = {name.name for one in ast.walk(tree) if isinstance(one, ast.ImportFrom) for name in one.names}
    assert imported == set(studio.__all__) > set(building.__all__)
    assert Path(studio.__file__).with_name("py.typed").exists()
