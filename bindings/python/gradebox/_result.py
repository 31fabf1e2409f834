"""A `Result` is one line of a results file, parsed only when more than its status and score is wanted. It holds a
`GraderResult` for each grader, which holds one for each part in turn."""

import json
from typing import Any, Literal, NamedTuple

Status = Literal["pass", "fail", "error"]


class GradeError(NamedTuple):
    """Why there is no score."""

    kind: str
    message: str


class _Outcome:
    __slots__ = ("score", "status")

    status: Status
    score: float | None

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def __getitem__(self, field: str) -> Any:
        """Any field of the results format, such as `"audit"` or `"details"`."""
        return self.to_dict()[field]

    @property
    def passed(self) -> bool:
        return self.status == "pass"

    @property
    def error(self) -> GradeError | None:
        return GradeError(self["error"]["kind"], self["error"]["message"]) if self.status == "error" else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Outcome) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        detail = f"error={self.error!r}" if self.error else f"score={self.score!r}"
        return f"{type(self).__name__}(status={self.status!r}, {detail})"


class GraderResult(_Outcome):
    """What one grader, or one part of a `multi`, made of a row."""

    __slots__ = ("_fields", "logs", "parts", "reason")

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        self.status = fields["status"]
        self.score = fields["score"]
        self.reason: str | None = fields["reason"]
        self.logs: str = fields["logs"]
        self.parts: dict[str, GraderResult] = {name: GraderResult(part) for name, part in fields["parts"].items()}

    def to_dict(self) -> dict[str, Any]:
        return self._fields


class Result(_Outcome):
    """What all the graders made of one row."""

    __slots__ = ("_fields", "_line")

    def __init__(self, status: Status, score: float | None, line: bytes) -> None:
        self.status = status
        self.score = score
        self._line = line
        self._fields: dict[str, Any] | None = None

    def to_json(self) -> str:
        """The line that `gradebox run` writes, without its newline."""
        return self._line[:-1].decode()

    def to_dict(self) -> dict[str, Any]:
        if self._fields is None:
            self._fields = json.loads(self._line)
        return self._fields

    @property
    def row(self) -> int:
        """Its place among the rows of the call, from 0."""
        return int(self["row"])

    @property
    def id(self) -> Any:
        return self["id"]

    @property
    def graders(self) -> dict[str, GraderResult]:
        return {name: GraderResult(fields) for name, fields in self["graders"].items()}

    @property
    def parts(self) -> dict[str, GraderResult]:
        """The parts of the only grader, or else the graders."""
        graders = self.graders
        return next(iter(graders.values())).parts if len(graders) == 1 else graders

    @property
    def reason(self) -> str | None:
        """The graders' reasons, a line each."""
        return "\n".join(grader.reason for grader in self.graders.values() if grader.reason) or None

    @property
    def logs(self) -> str:
        """What the graders printed."""
        return "".join(grader.logs for grader in self.graders.values())
