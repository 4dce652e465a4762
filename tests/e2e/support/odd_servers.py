"""Servers set up unlike the stock ones in each way that can change a value or a code path, and with TLS."""

import shutil

import trustme

from harness.servers import HOST, MariaDB, MySQL, PostgreSQL

CERTIFIED_USER = "certified"
LAX_MYSQL = [
    "--sql-mode=ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH",
    "--character-set-server=latin1",
    "--transaction-isolation=READ-COMMITTED",
    "--max-allowed-packet=4M",
]
ODD_POSTGRESQL = [
    "--TimeZone=Asia/Kolkata",
    "--DateStyle=German,DMY",
    "--IntervalStyle=sql_standard",
    "--extra_float_digits=-3",
    "--bytea_output=escape",
    "--standard_conforming_strings=off",
]


class Certificates:
    def __init__(self, folder):
        self.folder = folder
        folder.chmod(0o755)
        authority = trustme.CA()
        self.authority = self._save("authority.pem", authority.cert_pem)
        self.other_authority = self._save("other-authority.pem", trustme.CA().cert_pem)
        self.server, self.server_key = self._issue("server", authority.issue_cert(HOST))
        self.client, self.client_key = self._issue("client", authority.issue_cert(CERTIFIED_USER))
        if PostgreSQL.run_as:
            shutil.chown(self.server_key, PostgreSQL.run_as)

    def _issue(self, name, certificate):
        key = self._save(f"{name}-key.pem", certificate.private_key_pem)
        key.chmod(0o600)
        return self._save(f"{name}.pem", certificate.cert_chain_pems[0]), key

    def _save(self, name, content):
        content.write_to_path(self.folder / name)
        return self.folder / name


def own_server(system, certificates):
    """An odd server with a change log, which a test may restart or reconfigure. MySQL has GTIDs here."""
    server = odd_server(system, certificates)
    server.options += server.with_log
    if system == "mysql":
        server.options.remove("--skip-log-bin")
        server.options += ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]
    return server


def odd_server(system, certificates):
    if system == "postgresql":
        rules = certificates.folder / "pg_hba.conf"
        rules.write_text(
            f"hostssl all {CERTIFIED_USER} {HOST}/32 scram-sha-256 clientcert=verify-ca\n"
            f"host all all {HOST}/32 scram-sha-256\n"
        )
        tls = [
            "--ssl=on",
            f"--ssl_ca_file={certificates.authority}",
            f"--ssl_cert_file={certificates.server}",
            f"--ssl_key_file={certificates.server_key}",
            f"--hba_file={rules}",
        ]
        return PostgreSQL([*PostgreSQL.without_sync, *ODD_POSTGRESQL, *tls])

    tls = [f"--ssl-ca={certificates.authority}", f"--ssl-cert={certificates.server}"]
    options = [*MySQL.without_sync, *LAX_MYSQL, *tls, f"--ssl-key={certificates.server_key}"]
    if system == "mariadb":
        return MariaDB([*options, "--local-infile=OFF", "--default-time-zone=+05:30"])
    server = MySQL([*options, "--local-infile=ON", "--skip-log-bin"])
    server.environment["TZ"] = "Europe/Berlin"
    return server
