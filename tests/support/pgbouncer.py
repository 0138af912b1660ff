"""PgBouncer in transaction mode, in front of a test's database."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.basics import free_port, wait_for


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def pgbouncer(postgres):
    """Gives the environment that leads through it. No session state outlives a transaction."""
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="tagloom-pgbouncer-") as folder:
        os.chmod(folder, 0o755)
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(
            "[databases]\n* = host={PGHOST} port={PGPORT} user={PGUSER}\n".format(**postgres.env)
            + f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\nserver_round_robin = 1\nserver_reset_query_always = 1\n"
        )
        settings.chmod(0o644)
        program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        process = subprocess.Popen([program, "-q", *(["-u", "nobody"] if os.geteuid() == 0 else []), settings])
        try:
            wait_for(lambda: listening(port), "PgBouncer to listen")
            yield {"PGPORT": str(port)}
        finally:
            process.kill()
            process.wait()
