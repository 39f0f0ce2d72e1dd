"""`tinyrel campaign ...`"""

import typer

from tinyrel.cli.campaign import labels, results, review, setup, votes
from tinyrel.cli.people import add_people_commands

app = typer.Typer(
    name="campaign", help="Label candidates with a team, under a quorum.", no_args_is_help=True
)
for module in (setup, labels, results, review, votes):
    app.registered_commands += module.app.registered_commands
add_people_commands(app, "campaign")
