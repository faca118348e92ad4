"""The errors that reach the user as one message."""


class UsageError(Exception):
    """A wrong call or unusable input: exit code 2."""


class GraderFault(Exception):
    """The grader itself broke, and no student is to blame: exit code 3."""


class Unreadable(Exception):
    """One submission cannot be graded. The message goes into its report, and the class run goes on."""
