from .api import PenstockApi
from .apitap import Apitap
from .dlt import Dlt
from .duckdb import DuckDB
from .ingestr import Ingestr
from .mover import Mover
from .odbc import PenstockOdbc
from .penstock import Penstock
from .pipe import Pipe
from .sling import Sling
from .spark import Spark


def all_movers(penstock_arguments: list[str]) -> list[Mover]:
    return [
        Penstock(penstock_arguments),
        PenstockOdbc(penstock_arguments),
        PenstockApi([]),
        Pipe(),
        Apitap(),
        Ingestr(),
        Sling(),
        Dlt(),
        DuckDB(),
        Spark(),
    ]
