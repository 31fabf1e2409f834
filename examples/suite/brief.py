from typing import Any

from openai_evals import Grader, Result


class Brief(Grader):  # type: ignore[misc]
    def grade(self, case: dict[str, Any], response: str) -> Result:
        words = len(response.split())
        return Result(score=0 < words <= case.get("most_words", 20), reason=f"{words} words")
