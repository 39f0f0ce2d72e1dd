"""`--encoding`, added here to every command that reads users' files."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

_Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The encoding of input files that are not UTF-8, such as gb18030, big5 or cp1252. "
        "By default it is detected.",
    ),
]

# These read only what tinyrel itself stored. Any other command, a new one too, gets the option.
_WITHOUT_INPUT_FILES = {
    *("demo", "serve", "compare", "status", "report", "score", "doubts", "review"),
    *("export", "export-votes", "history", "backup", "invite", "link", "revoke", "restore"),
    *("reviews", "undo-review", "gold", "change-gold", "remove-gold"),
    *("remove-model", "leave-out", "export-answers"),
}


def add_encoding_option(app: typer.Typer) -> None:
    for group in app.registered_groups:
        if group.typer_instance:
            add_encoding_option(group.typer_instance)
    for command in app.registered_commands:
        if command.callback:
            name = command.name or command.callback.__name__.replace("_", "-")
            if name not in _WITHOUT_INPUT_FILES:
                command.callback = _with_encoding(command.callback)


def _with_encoding(command: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(command)
    def run(*, encoding: str | None = None, **arguments: Any) -> Any:
        from tinyrel.io.reading import text_encoding

        with text_encoding(encoding):
            return command(**arguments)

    # Typer makes a command's options from its signature and annotations.
    signature = inspect.signature(command)
    option = inspect.Parameter(
        "encoding", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_Encoding
    )
    parameters = [*signature.parameters.values(), option]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {**command.__annotations__, "encoding": _Encoding}
    return run
