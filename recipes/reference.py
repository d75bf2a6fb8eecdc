"""Write docs/commands.md from the commands' own help, and docs/api-reference.md.

python -m recipes.reference
"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import click

from corpus_tools.cli import SECTIONS, corpus
from recipes import api_reference
from schemas.tables import markdown_table

PAGE = Path(__file__).parents[1] / "docs/commands.md"
_HEAD = """# Commands

`corpus COMMAND --help` prints the same; `python -m recipes.reference` writes this page from it.

Results go to standard output, and progress to standard error. `--json` prints an object a line, an overall result last.
The exit status is 0 when all is done, 1 when a check failed or some input could not be used, and 2 for a wrong call.
"""


def _entries(command: click.Command, parent: click.Context) -> Iterator[str]:
    context = click.Context(command, parent, command.name)
    if isinstance(command, click.Group):
        yield from (entry for subcommand in command.commands.values() for entry in _entries(subcommand, context))
        return
    text, _, examples = inspect.cleandoc(command.help or "").partition("\b\n")
    usage = " ".join(piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]")
    records = filter(
        None,
        (parameter.get_help_record(context) for parameter in command.params if isinstance(parameter, click.Option)),
    )
    rows = [(f"`{name}`", re.sub(r"  +\[", " [", said)) for name, said in records]
    yield (
        f"### {context.command_path}\n\n"
        + f"`{usage}`. " * bool(usage)
        + f"{text.strip()}\n\n```text\n{examples}\n```\n"
    )
    yield from [markdown_table([("Option", "What it does"), *rows])] * bool(rows)


def page() -> str:
    root = click.Context(corpus, info_name="corpus")
    parts = [_HEAD]
    for title, commands in SECTIONS.items():
        parts += [f"## {title}\n", *(entry for command in commands for entry in _entries(command, root))]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    api_reference.PAGE.write_text(api_reference.page(), encoding="utf-8")
