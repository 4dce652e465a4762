"""Every route of the API against every kind of user."""

import itertools
import re

import pytest

from harness.api import Client
from support.serving import Project, copying, file_step

# The outsider administers another project, and the stranger is in none. The developer owns the data source, and the
# operator holds a grant on it.
ADMIN = {"admin"}
MANAGERS = ADMIN | {"administrator"}
DEVELOPERS = MANAGERS | {"developer"}
OPERATORS = MANAGERS | {"operator"}
MEMBERS = DEVELOPERS | OPERATORS | {"viewer"}
USERS = MEMBERS | {"outsider", "stranger"}
ANYONE = USERS | {"anonymous"}
BUILDERS = DEVELOPERS | {"outsider"}
OWNER = ADMIN | {"developer"}
HOLDER = {"operator"}
RUNNERS, PRODUCTION = "of the environment", "of production"

TABLE = [
    (ANYONE, "GET /session, POST /setup, POST /login, GET /openapi.json"),
    (USERS, "POST /logout, POST /password, GET /tokens, POST /tokens, GET /users, GET /catalog, GET /projects"),
    (USERS, "GET /sources, GET /sources/{source}, GET /grants, POST /grants"),
    (USERS, "POST /convert, POST /fields/parse, POST /cron/preview"),
    ({"viewer"}, "DELETE /tokens/{token}"),
    (ADMIN, "POST /users, PATCH /users/{user}, GET /settings, PATCH /settings, GET /audit"),
    (ADMIN, "POST /projects, DELETE /projects/{project}"),
    (BUILDERS, "POST /sources, POST /sources/test"),
    (OWNER, "PATCH /sources/{source}, DELETE /sources/{source}"),
    (OWNER, "POST /grants/{grant}/approve, POST /grants/{grant}/decline, POST /grants/{grant}/revoke"),
    (HOLDER, "POST /grants/{grant}/renew, POST /grants/{grant}/return"),
    (OWNER | HOLDER, "GET /sources/{source}/databases, GET /sources/{source}/tables, GET /sources/{source}/table"),
    (OWNER | HOLDER, "GET /sources/{source}/partitions, GET /sources/{source}/matches"),
    (MANAGERS, "PATCH /projects/{project}, GET /projects/{project}/audit"),
    (MANAGERS, "PUT /projects/{project}/members/{user}, DELETE /projects/{project}/members/{user}"),
    (MANAGERS, "GET /projects/{project}/webhook, PUT /projects/{project}/webhook"),
    (MANAGERS, "POST /projects/{project}/webhook/test"),
    (MEMBERS, "GET /projects/{project}, GET /projects/{project}/members, GET /projects/{project}/uploads"),
    (MEMBERS, "GET /projects/{project}/pipelines, GET /projects/{project}/runs, GET /projects/{project}/schedules"),
    (MEMBERS, "POST /projects/{project}/validate, GET /pipelines/{pipeline}, GET /pipelines/{pipeline}/export"),
    (MEMBERS, "GET /pipelines/{pipeline}/versions, GET /pipelines/{pipeline}/versions/{number}"),
    (MEMBERS, "GET /pipelines/{pipeline}/diff, GET /pipelines/{pipeline}/schedule"),
    (MEMBERS, "GET /runs/{run}, GET /runs/{run}/log, GET /runs/{run}/samples"),
    (RUNNERS, "GET /runs/{run}/rejects"),  # of a run that read a file
    (DEVELOPERS, "POST /projects/{project}/pipelines, PUT /pipelines/{pipeline}, DELETE /pipelines/{pipeline}"),
    (DEVELOPERS, "POST /pipelines/{pipeline}/duplicate, POST /pipelines/{pipeline}/versions"),
    (OPERATORS, "POST /pipelines/{pipeline}/versions/{number}/publish"),
    (RUNNERS, "PUT /projects/{project}/uploads/{name}, GET /projects/{project}/uploads/{name}"),
    (RUNNERS, "DELETE /projects/{project}/uploads/{name}, POST /projects/{project}/check"),
    (RUNNERS, "POST /projects/{project}/fields, POST /projects/{project}/preview, POST /projects/{project}/mapping"),
    (RUNNERS, "POST /projects/{project}/ddl, POST /projects/{project}/ddl/execute"),
    (RUNNERS, "POST /pipelines/{pipeline}/runs, POST /pipelines/{pipeline}/reset"),
    (RUNNERS, "POST /runs/{run}/stop, POST /runs/{run}/resume, POST /pipelines/{pipeline}/stop"),
    (PRODUCTION, "PUT /pipelines/{pipeline}/schedule, DELETE /pipelines/{pipeline}/schedule"),
    (PRODUCTION, "POST /pipelines/{pipeline}/backfill"),
]
ALLOWED = {route: who for who, routes in TABLE for route in routes.split(", ")}
FILES = copying(file_step("a.csv"), file_step("b.csv"))


def test_the_table_has_every_route(serve):
    paths = Client(serve()).get("/openapi.json")["paths"]
    assert {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods} == set(ALLOWED)


class Stage:
    """Makes afresh whatever a route names, since the route may change or delete it."""

    def __init__(self, server, mode, environment):
        self.environment = environment
        self.project = project = Project(server, mode=mode)
        self.users = {role: project.add_member(role, role) for role in MEMBERS - ADMIN}
        self.users |= {
            "admin": project.admin,
            "outsider": Project(server, project.admin, name="other").add_member("outsider", "administrator"),
            "stranger": server.add_user(project.admin, "stranger"),
            "anonymous": Client(server),
        }
        self.spare = project.admin.post("/users", name="spare", password="12345678")["id"]
        self.names = (f"s{number}" for number in itertools.count())
        self.make("name")
        pipeline = f"/pipelines/{self.make('pipeline')}"
        if mode == "dev_prod":
            project.admin.post(f"{pipeline}/versions/1/publish")
        self.run = project.run(pipeline, environment=environment)["id"]

    def make(self, placeholder):
        project = self.project
        match placeholder:
            case "pipeline":
                route = project.add_pipeline(FILES)
                project.admin.send("POST", f"{route}/versions", revision=1)
                return route.split("/")[-1]
            case "source" | "grant":
                source = project.add_source(next(self.names), by=self.users["developer"])
                grant = project.grant(source, self.users["operator"], ["read"], environment=self.environment)
                return source if placeholder == "source" else grant["id"]
            case "name":
                project.upload("a.csv", "a\nx\n", self.environment)
                return "a.csv"
            case "token":
                return self.users["viewer"].post("/tokens", name="spare")["id"]
        return {"project": project.id, "user": self.spare, "number": 1, "run": self.run}[placeholder]

    def statuses(self, route):
        """Most requests lack a member, so one that is let through gets a 400 and changes nothing."""
        method, pattern = route.split()
        query = {"environment": self.environment, "table": "t", "expression": "t"}
        path, found = None, {}
        for name, user in self.users.items():
            path = path or re.sub(r"\{(\w+)\}", lambda part: str(self.make(part[1])), pattern)
            suffix = f"?environment={self.environment}" if method == "PUT" else ""
            found[name] = user.send(method, path + suffix, **query, kind="none").status
            if method != "GET" and found[name] == 200:
                path = None
        return found


@pytest.mark.parametrize(
    ("mode", "environment", "runners", "production"),
    [
        ("basic", "prod", DEVELOPERS | OPERATORS, DEVELOPERS | OPERATORS),
        ("dev_prod", "dev", DEVELOPERS, OPERATORS),
        ("dev_prod", "prod", OPERATORS, OPERATORS),
    ],
)
def test_who_is_let_through(serve, mode, environment, runners, production):
    stage = Stage(serve(), mode, environment)
    for route, who in ALLOWED.items():
        if mode == "basic" and "{number}" in route:
            continue  # there are no versions to name
        expected = runners if who == RUNNERS else production if who == PRODUCTION else who
        statuses = stage.statuses(route)
        assert {name for name, status in statuses.items() if status not in (401, 403, 404)} == expected, route
        assert max(statuses.values()) < 500, route
        assert "anonymous" in expected or statuses["anonymous"] == 401, route
        if re.search("{(project|pipeline|run)}", route):
            assert (statuses["outsider"], statuses["stranger"]) == (404, 404), route
