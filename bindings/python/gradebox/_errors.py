"""What is raised. An error in one row is not: it is in that row's result."""


class GradeboxError(Exception):
    """The base of this package's exceptions."""


class ConfigError(GradeboxError, ValueError):
    """A grader cannot be loaded, or a setting was refused."""


class FatalError(GradeboxError, RuntimeError):
    """Grading cannot go on, as when an API key is refused."""


class GraderWarning(UserWarning):
    """A grader looks wrong."""
