"""Every error that Driftward raises on purpose. Each message names the cause and the way out."""


class DriftwardError(Exception):
    """The base of the tree. The command line prints its message as one line."""

    exit_code = 1


class InputError(DriftwardError, ValueError):
    """A file, flag, setting or argument cannot be used as given."""

    exit_code = 2


class NotFoundError(InputError):
    """No alarm, monitor, source or feature has this name."""


class UnreachableError(DriftwardError):
    """The broker or the database does not answer, or refuses the credentials."""


class UnstorableError(DriftwardError):
    """The database works, but cannot hold these rows. Trying them again would not help."""


class TooManyLocksError(UnstorableError):
    """The rows span too many chunks, or else other sessions hold the locks just now."""


class StateError(DriftwardError):
    """What is stored does not fit this program, its configuration or the topic."""


class FencedError(DriftwardError):
    """Another worker has claimed the partition, so this one may write no more for it."""
