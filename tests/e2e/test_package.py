"""The tarball, and `cmake --install` from a fresh clone, each on a machine that has only glibc."""

import json
import re
import shutil
import ssl
import subprocess
from datetime import UTC, datetime

import pytest

from harness.api import Client
from harness.install import SCRIPTS, debian_prefix
from harness.odbc import drivers
from harness.relay import Recorder
from harness.servers import HOST
from support.bare_machine import BareMachine, install_from_a_clone
from support.routes import between
from support.steps import step

pytestmark = [pytest.mark.package, pytest.mark.xdist_group("package")]
CHECKOUT = SCRIPTS.parent
MANUAL = (CHECKOUT / "docs/install.md").read_text()
TRUST_STORES = {
    "Debian": "/etc/ssl/certs/ca-certificates.crt",
    "Red Hat": "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
}


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    subprocess.run([SCRIPTS / "package", folder], check=True)
    [tarball] = folder.glob("penstock-*.tar.gz")
    subprocess.run(["tar", "--extract", "--file", tarball, "--directory", folder], check=True)
    yield {"tarball": folder / tarball.name.removesuffix(".tar.gz"), "clone": install_from_a_clone(CHECKOUT, folder)}
    shutil.rmtree(folder)


@pytest.fixture(params=["tarball", "clone"])
def machine(request, trees, penstock, tmp_path_factory):
    machine = BareMachine(trees[request.param], tmp_path_factory.mktemp("root"), penstock.folder)
    penstock.binary = machine.launcher
    penstock.environment = {"PATH": "/usr/bin:/bin", "PENSTOCK_HOME": penstock.environment["PENSTOCK_HOME"]}
    return machine


def files_of(tree):
    return {str(path.relative_to(tree)): path for path in tree.rglob("*") if path.is_file()}


def test_both_ways_give_the_same_files(trees):
    # The manual's pages and the examples differ while the checkout has new ones that are not committed.
    tarball, clone = (
        {name for name in files_of(tree) if not re.match("share/doc/penstock/(docs|examples)/", name)}
        for tree in trees.values()
    )
    assert tarball == clone
    assert tarball >= {
        "lib/penstock/share/zoneinfo/tzdata.zi",
        "share/bash-completion/completions/penstock",
        "share/fish/vendor_completions.d/penstock.fish",
        "share/zsh/site-functions/_penstock",
    }


def test_no_binary_names_the_build_machine_or_needs_a_newer_glibc_than_the_manual_says(trees):
    toolchain = subprocess.check_output([SCRIPTS / "conda-prefix", CHECKOUT / "environment.yml"]).strip()
    minor_versions = set()
    for name, path in files_of(trees["tarball"]).items():
        if (content := path.read_bytes()).startswith(b"\x7fELF"):
            assert toolchain not in content, name
            assert bytes(CHECKOUT / "src") not in content, name
            minor_versions.update(map(int, re.findall(rb"\0GLIBC_2\.(\d+)", content)))
    assert f"glibc 2.{max(minor_versions)} or later" in MANUAL


def test_everything_bundled_has_its_licence(trees):
    licenses = trees["tarball"] / "share/doc/penstock/licenses"
    packages = re.findall(r"^\| (\S+) \| \d", (licenses / "README.md").read_text(), re.MULTILINE)
    assert {"libduckdb", "mariadb-connector-c", "libstdcxx", "icu", "tzdata", "cli11"} <= set(packages)
    assert [name for name in packages if not files_of(licenses / name)] == []
    editor = (licenses / "editor.md").read_text()
    used = json.loads((CHECKOUT / "web/package.json").read_text())["dependencies"]
    assert [name for name in used if f"## {name} - " not in editor and not files_of(licenses / name)] == []


def test_systemd_accepts_the_unit_in_the_manual(trees, tmp_path):
    [unit] = re.findall(r"```ini\n(.*?)```", MANUAL, re.DOTALL)
    file = tmp_path / "penstock.service"
    file.write_text(unit.replace("/opt/penstock", str(trees["tarball"])))
    usr = debian_prefix("systemd", ["systemd", "libsystemd-shared"])
    libraries = [f"{top}/lib/x86_64-linux-gnu/{folder}" for top in (usr, usr.parent) for folder in ("", "systemd")]
    units = [f"{top}/lib/systemd/system" for top in (usr, usr.parent)]
    environment = {"LD_LIBRARY_PATH": ":".join(libraries), "SYSTEMD_UNIT_PATH": ":".join(units)}
    command = [usr / "bin/systemd-analyze", "verify", file]
    verified = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert "penstock.service" not in verified.stderr


def test_demo(machine, serve):
    server = serve(command=["demo"])
    assert "Ran the example" in server.output
    [script] = re.findall(r'<script[^>]* src="([^"]+)"', Client(server).fetch("GET", "/").body.decode())
    assert Client(server).fetch("GET", script).status == 200
    admin = server.set_up()
    [project] = admin.items("/projects")
    [pipeline] = admin.items(f"/projects/{project['id']}/pipelines")
    assert pipeline["last_run"]["status"] == "succeeded"


@between(("mysql", "postgresql"))
def test_copy_with_the_default_login_of_mysql(machine, penstock, source, target):
    source.create("t", "id INT PRIMARY KEY, name VARCHAR(20)", [(1, "闸门"), (2, None)])
    user = source.add_account("SELECT")  # new, so the server has not cached its password
    assert source.query(f"SELECT plugin FROM mysql.user WHERE user = '{user}'") == [("caching_sha2_password",)]
    penstock.copy(source.url(user=user), target).succeeded(rows=2)
    assert target.rows() == [(1, "闸门"), (2, None)]


def test_encodings_time_zones_and_steps(machine, penstock, new_database):
    target = new_database("postgresql")
    target.create("t", "name TEXT, converted TIMESTAMPTZ, computed TIMESTAMPTZ")
    (penstock.folder / "in.csv").write_text("name,converted\n闸门,1988-07-01 12:00:00\n", encoding="gbk")
    computed = {"computed": "CAST(converted AS TIMESTAMP) AT TIME ZONE 'America/New_York'"}
    steps = [
        {"name": "t", "type": "input", "path": "in.csv", "encoding": "GBK"},
        step("compute", fields=computed),
        step("output", "result", "load", connection="target", table="t", time_zone="Asia/Shanghai"),
    ]
    penstock.run({"connections": {"target": str(target)}, "steps": steps}).succeeded(rows=1)
    # China kept summer time in that year.
    assert target.rows() == [("闸门", datetime(1988, 7, 1, 3, tzinfo=UTC), datetime(1988, 7, 1, 16, tzinfo=UTC))]


@pytest.mark.parametrize("store", TRUST_STORES.values(), ids=TRUST_STORES)
@between(("mysql_odd", "postgresql_odd"))
def test_database_clients_trust_the_authorities_of_the_system(machine, penstock, source, target, certificates, store):
    for database in (source, target):
        database.create("telltale", "id INT")
        with Recorder(database.port) as relay:
            url = database.url(via=relay, sslmode="verify-full")
            machine.add(certificates.other_authority, store)
            penstock("tables", url).failed("certificate")
            machine.add(certificates.authority, store)
            assert "telltale" in penstock("tables", url, "telltale").succeeded().stdout
        assert b"telltale" not in relay.sent


@between(("mariadb", "doris"))
def test_http_client_trusts_the_authorities_of_the_system(machine, penstock, source, target, certificates):
    source.create("t", "id INT PRIMARY KEY", [(1,)])
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificates.server, certificates.server_key)
    cluster = target.stand_in
    frontend = cluster.add_frontend(f"https://{HOST}:{cluster.add_backend(tls).server_port}", tls)
    url = target.url(http_port=frontend.server_port, http_sslmode="verify-full")
    machine.add(certificates.other_authority, TRUST_STORES["Debian"])
    penstock.copy(source, url).failed("certificate")
    machine.add(certificates.authority, TRUST_STORES["Debian"])
    penstock.copy(source, url).succeeded(rows=1)


def test_odbc_driver_that_is_registered_as_debian_does(machine, penstock, new_database, tmp_path):
    database = new_database("postgresql_odbc")
    database.create("telltale", "id INT")
    for variable in ("ODBCSYSINI", "LD_LIBRARY_PATH"):
        del penstock.environment[variable]
    (tmp_path / "odbcinst.ini").write_text("[PostgreSQL Unicode]\nDriver = psqlodbcw.so\n")
    machine.add(tmp_path / "odbcinst.ini", "/etc/odbcinst.ini")
    machine.add(drivers.library("psqlodbcw.so"), "/usr/lib/x86_64-linux-gnu/odbc/psqlodbcw.so")
    listed = subprocess.check_output(
        ["ldd", drivers.library("psqlodbcw.so")], env={"LD_LIBRARY_PATH": str(tmp_path)}, text=True
    )
    for name, file in re.findall(r"(lib(?:odbcinst|ltdl)\S+) => (\S+)", listed):
        machine.add(file, f"/usr/lib/x86_64-linux-gnu/{name}")
    assert "telltale" in penstock("tables", database).succeeded().stdout


def test_libraries_of_the_same_names_on_the_library_path_are_not_used(machine, penstock):
    (penstock.folder / "libstdc++.so.6").write_text("an old one")
    penstock.environment["LD_LIBRARY_PATH"] = str(penstock.folder)
    assert penstock("--version").succeeded().stdout.startswith("penstock ")
