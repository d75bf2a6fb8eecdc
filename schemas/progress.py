"""Telling the user how a long job is going. Functions take a `Progress`; the commands pass one that draws."""


class Progress:
    """Says nothing."""

    def stage(self, name: str, total: float | None = None, quiet: bool = False) -> None:
        """A new part of the job begins, with that much work if it is known. A `quiet` one is not for a log."""

    def advance(self, amount: float = 1) -> None:
        """So much more of the stage is done."""

    def say(self, line: str) -> None:
        """A line that stays."""


SILENT = Progress()
