"""Write the table of docs/commands.md from the command line: python -m tests.docs.commands_page"""

from pathlib import Path

import typer

from tinyrel.cli import app

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
_HEADER = "| Command | Does | Options |\n| --- | --- | --- |\n"


def all_commands():
    """Each command by its words, such as ("campaign", "create")."""

    def under(words, command):
        if not hasattr(command, "commands"):
            yield words, command
        for name, inner in getattr(command, "commands", {}).items():
            yield from under((*words, name), inner)

    return dict(under((), typer.main.get_command(app)))


def _row(words, command):
    usage, options = ["tinyrel", *words], []
    for parameter in command.params:
        value = parameter.metavar or parameter.name.upper()
        if parameter.param_type_name == "argument":
            usage.append(value if parameter.required else f"[{value.strip('[]')}]")
        elif parameter.required:
            usage += [parameter.opts[0], value]
        else:
            options += [f"`{flag}`" for flag in (*parameter.opts, *parameter.secondary_opts)]
    return f"| `{' '.join(usage)}` | {command.short_help} | {' '.join(options)} |\n"


def current_page():
    introduction = PAGE.read_text("utf-8").partition(_HEADER)[0]
    return introduction + _HEADER + "".join(_row(*pair) for pair in all_commands().items())


if __name__ == "__main__":
    PAGE.write_text(current_page(), "utf-8")
