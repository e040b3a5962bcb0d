"""How a check ends when it has no ✓ to print."""


class CheckFailed(AssertionError):
    def _render_traceback_(self) -> list[str]:
        """Jupyter shows these lines in place of a traceback."""
        return ["✗ " + str(self).replace("\n", "\n  ")]


class NotAnswered(CheckFailed):
    def __init__(self, name: str, note: str = "") -> None:
        super().__init__(f"{name} is not answered yet. {note}".strip())
