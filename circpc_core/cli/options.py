"""Groups of options that several commands share, each declared once.

A group is a function whose parameters are Typer options and whose result is a core value.
`@with_groups(name=group)` gives a command that group's options, and passes it the result as `name`.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Command = Callable[..., Any]

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of a table.")]


def with_groups(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.name not in groups]
        shared = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @functools.wraps(command)
        def run(**given: Any) -> Any:
            built = {name: groups[name](**{key: given.pop(key) for key in shared[name]}) for name in groups}
            return command(**given, **built)

        parameters = [*own, *(p for group in shared.values() for p in group.values())]
        keywords = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in parameters]
        run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        return run

    return decorate
