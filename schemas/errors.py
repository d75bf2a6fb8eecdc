"""The errors that users are meant to read."""


class CorpusError(Exception):
    """Some input cannot be used. The message names the file, the place, the cause and what to do."""


class UsageError(CorpusError):
    """The call itself is wrong, whatever the files hold."""
