"""The help of the commands, of which their reference is made."""

from command_help import Argument, parse_command, read_commands
from support import BUILD

HELP = """Draw points
Usage: geodesica draw [OPTIONS] space

Positionals:
  space TEXT REQUIRED         A space folder

Options:
  -c,--classes INT ... REQUIRED
  --from TEXT:{prior,metric}=prior
                              Where they come from
  --quiet                     TEXT is not printed
  --bare

Example:
  geodesica draw space
"""


def test_every_argument_of_every_command_is_explained():
    arguments = [(each.name, argument) for each in read_commands(BUILD / "geodesica") for argument in each.arguments]
    assert ("flow fit", ["-o", "--output"]) in [(name, argument.names) for name, argument in arguments]
    assert [(name, argument.names) for name, argument in arguments if not argument.text] == []


def test_a_help_is_read_with_its_gaps():
    command = parse_command("draw", HELP)
    assert (command.summary, command.example) == ("Draw points", "geodesica draw space")
    assert command.arguments == [
        Argument(["space"], "TEXT", [], "", False, True, "A space folder"),
        Argument(["-c", "--classes"], "INT", [], "", True, True, ""),
        Argument(["--from"], "TEXT", ["prior", "metric"], "prior", False, False, "Where they come from"),
        Argument(["--quiet"], "", [], "", False, False, "TEXT is not printed"),
        Argument(["--bare"], "", [], "", False, False, ""),
    ]
