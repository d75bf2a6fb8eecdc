"""Telling the user how a long job is going. Functions take a `Progress`; the commands pass one that draws."""


class Progress:
    """A receiver of the progress of a long job. This one shows nothing, and a subclass may draw or log it."""

    def stage(self, name: str, total: float | None = None, quiet: bool = False) -> None:
        """Begin a new part of the job, with that much work if it is known. A `quiet` one is not for a log."""

    def advance(self, amount: float = 1) -> None:
        """Report that so much more of the stage is done."""

    def say(self, line: str) -> None:
        """Show a line that stays."""


SILENT = Progress()
