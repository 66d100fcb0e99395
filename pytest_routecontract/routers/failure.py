"""A failed call that can say what it cost."""

from ..answers import Answer, RouterError


class CallFailed(RouterError):
    """`spent` has the request, usage and retry time, which still count when a cascade swallows the error."""

    def __init__(self, message: str, spent: Answer | None = None) -> None:
        super().__init__(message)
        self.spent = spent or Answer()
