"""What is measured: a workload at some size, a direction, a kind of target table and perhaps a step."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

from .steps import Step
from .workloads import KEY, WORKLOADS, Workload

TARGET_DATABASE = "target"
TARGET_TABLE = "copied"


class Engine(StrEnum):
    MYSQL = "mysql"
    POSTGRESQL = "postgresql"


class Target(StrEnum):
    NEW = "new"
    KEYED = "keyed"
    BARE = "bare"
    UPSERT = "upsert"


DIRECTIONS = {
    "my-pg": (Engine.MYSQL, Engine.POSTGRESQL),
    "pg-my": (Engine.POSTGRESQL, Engine.MYSQL),
    "pg-pg": (Engine.POSTGRESQL, Engine.POSTGRESQL),
    "my-my": (Engine.MYSQL, Engine.MYSQL),
}


@dataclass(frozen=True)
class Case:
    workload: Workload
    direction: str
    target: Target
    rows: int
    step: Step | None = None

    @property
    def source_engine(self) -> Engine:
        return DIRECTIONS[self.direction][0]

    @property
    def target_engine(self) -> Engine:
        return DIRECTIONS[self.direction][1]

    @property
    def source_database(self) -> str:
        return f"{self.workload.name}_{self.rows}"

    @property
    def joined_source(self) -> "Case | None":
        if not (self.step and self.step.join):
            return None
        workload = self.step.join.workload
        return Case(workload, "pg-pg", self.target, self.rows if workload.scales else workload.full_rows)

    @property
    def target_workload(self) -> Workload:
        return self.step.result(self.workload) if self.step else self.workload

    @property
    def kind(self) -> str:
        if self.step:
            return f"{self.workload.name} {self.step.name} {self.target}"
        return f"{self.workload.name} {self.direction} {self.target}"

    def __str__(self) -> str:
        return f"{self.kind}, {self.rows:,} rows"

    def key_ranges(self, count: int) -> list[str]:
        """Returns conditions that cut the source into `count` equal parts."""
        if self.workload.has_integer_id:
            cuts = [str(1 + self.rows * n // count) for n in range(count)]
        else:
            cuts = [f"'{2**32 * n // count:08x}-0000-0000-0000-000000000000'" for n in range(count)]
        return [*(f"{KEY} >= {low} AND {KEY} < {high}" for low, high in pairwise(cuts)), f"{KEY} >= {cuts[-1]}"]


# Every workload, direction and target at least once. Slow cases take a share of the workload's rows.
_SURVEY = (
    ("narrow", "my-pg", Target.BARE, 1.0),
    ("wide", "pg-pg", Target.NEW, 1.0),
    ("uuid", "my-pg", Target.KEYED, 1.0),
    ("shards", "my-pg", Target.NEW, 1.0),
    ("narrow", "pg-pg", Target.UPSERT, 1.0),
    ("narrow", "pg-my", Target.KEYED, 0.2),
    ("uuid", "my-my", Target.UPSERT, 0.3),
    ("small", "my-pg", Target.NEW, 1.0),
    ("columns500", "my-pg", Target.NEW, 1.0),
    ("values10mb", "my-pg", Target.NEW, 1.0),
    ("sparse", "pg-pg", Target.NEW, 1.0),
    ("gbk", "my-pg", Target.NEW, 1.0),
    ("composite", "my-pg", Target.NEW, 1.0),
)


def case_at(workload: str, direction: str, target: Target, scale: float) -> Case:
    return Case(WORKLOADS[workload], direction, target, WORKLOADS[workload].rows_at(scale))


def step_case(workload: str, step: Step, target: Target, scale: float) -> Case:
    return Case(WORKLOADS[workload], "my-pg", target, WORKLOADS[workload].rows_at(scale * step.share), step)


def survey(scale: float) -> list[Case]:
    return [case_at(workload, direction, target, share * scale) for workload, direction, target, share in _SURVEY]
