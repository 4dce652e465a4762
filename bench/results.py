"""The outcome of one mover on one case."""

from dataclasses import astuple, dataclass, field
from statistics import median

from .cases import Case
from .measure import Usage


@dataclass
class Result:
    case: Case
    mover: str
    runs: list[Usage] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Why there is no time to trust. A failure in any repeat voids them all.
    failure: str | None = None

    @property
    def usage(self) -> Usage | None:
        """The median of each figure."""
        if self.failure or not self.runs:
            return None
        return Usage(*(median(figures) for figures in zip(*map(astuple, self.runs), strict=True)))
