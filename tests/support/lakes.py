"""Local Databricks and Snowflake servers, written from their REST APIs' documentation. DuckDB holds their tables.

They take only the statements that their SQL references give for these jobs, and skip a file that a table has loaded.
"""

import base64
import hashlib
import json
import re
import threading
import uuid

import duckdb
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding

from support.http_server import HANG_UP, HttpServer

TOKEN = "lake-secret-token"
LITERAL = r"'(?:[^'\\]|\\.)*'"
LITERALS = rf"{LITERAL}(?:, {LITERAL})*"


def literals(text):
    return [re.sub(r"\\(.)", r"\1", found[1:-1]) for found in re.findall(LITERAL, text)]


class Lake(HttpServer):
    """`polls` is how often a statement is reported as running. Each of `failures` fails one statement."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.folder.mkdir()
        self.db = duckdb.connect(config={"threads": 1})
        self.db.execute("attach ':memory:' as plant; create schema plant.ops")
        self.loaded = set()
        self.statements = []
        self.pending = {}
        self.polls = 0
        self.failures = []

    def rows(self, table):
        with self.lock:
            return self.db.sql(f"from plant.ops.{table}").to_arrow_table().to_pylist()

    def files(self):
        paths = [path.relative_to(self.folder) for path in self.folder.rglob("*") if path.is_file()]
        return sorted(str(path) for path in paths if not path.parts[0].startswith("."))

    def stall_loads(self, after_loading):
        """Leaves loads unanswered. Returns two events: one set when a load arrives, and one to set to end this."""
        reached, released = threading.Event(), threading.Event()

        def stall(request, answer):
            if b"COPY INTO" not in request.body or released.is_set():
                return answer()
            if after_loading:
                answer()
            reached.set()
            released.wait(90)
            return HANG_UP

        self.intercept = stall
        return reached, released

    def add_column(self, table, name, kind):
        self.db.execute(f"alter table {table} add column if not exists {name} {kind}")

    def copy(self, table, folder, names, on_new_column):
        assert len(names) <= 1000
        for path in [self.folder / folder / name for name in names]:
            if (table, path) in self.loaded:
                continue
            known = [column.lower() for column in self.db.sql(f"from {table}").columns]
            rows = self.db.read_parquet(str(path))
            columns = {'"' + name.replace('"', '""') + '"': name.lower() in known for name in rows.columns}
            kept = [
                name
                for (name, is_known), kind in zip(columns.items(), rows.types, strict=True)
                if is_known or on_new_column(table, name, kind)
            ]
            self.db.execute(f"insert into {table} by name select {', '.join(kept)} from read_parquet(?)", [str(path)])
            self.loaded.add((table, path))

    def submit(self, sql):
        handle = str(uuid.uuid4())
        self.statements.append(sql)
        self.pending[handle] = {"sql": " ".join(sql.split("\n")), "polls": self.polls}
        return handle

    def poll(self, handle):
        """None while the statement runs; then its error's code and message, or () if it succeeded."""
        entry = self.pending[handle]
        entry["polls"] -= 1
        if entry["polls"] < 0 and "outcome" not in entry:
            try:
                entry["outcome"] = self.failures.pop(0) if self.failures else self.execute(entry["sql"]) or ()
            except duckdb.Error as error:
                entry["outcome"] = ("BAD_REQUEST", str(error))
        return entry.get("outcome")


class Databricks(Lake):
    volume = "/Volumes/plant/ops/landing"

    def endpoints(self, **credentials):
        settings = {"type": "databricks", "url": self.url, "volume": self.volume, "warehouse_id": "w1"}
        return {"lake": settings | {"catalog": "plant", "schema": "ops"} | (credentials or {"token": TOKEN})}

    def execute(self, sql):
        sql = re.sub(r"`((?:[^`]|``)*)`", lambda name: '"' + name[1].replace('"', '""').replace("``", "`") + '"', sql)
        copy = rf"COPY INTO (.+) FROM ({LITERAL}) FILEFORMAT = PARQUET FILES = \(({LITERALS})\)(.*)"
        if found := re.fullmatch(copy, sql):
            folder = literals(found[2])[0].removeprefix(self.volume + "/")

            def on_new_column(table, name, kind):
                if "COPY_OPTIONS ('mergeSchema' = 'true')" not in found[4]:
                    raise duckdb.Error(f"[COPY_INTO_SCHEMA_MISMATCH_WITH_TARGET_TABLE] {name}")
                self.add_column(table, name, kind)
                return True

            return self.copy(found[1], folder, literals(found[3]), on_new_column)
        files = rf"read_files\('{self.volume}/(.*)/', format => 'parquet'\)"
        sql = re.sub(files, lambda path: f"read_parquet('{self.folder}/{path[1]}/**/*.parquet')", sql)
        self.db.execute(re.sub(r" TBLPROPERTIES .*", "", sql).replace(" TIMESTAMP", " TIMESTAMPTZ"))

    def answer_files(self, request, resource, path):
        if resource == "directories" and path.is_dir():
            start = int(request.query.get("page_token", 0))
            entries = [{"name": entry.name, "is_directory": entry.is_dir()} for entry in sorted(path.iterdir())]
            more = {"next_page_token": str(start + 50)} if len(entries) > start + 50 else {}
            return 200, {"contents": entries[start : start + 50], **more}
        if request.method == "PUT":
            if path.exists() and request.query.get("overwrite") == "false":
                return 409, {"error_code": "ALREADY_EXISTS", "message": "The file being created already exists."}
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(request.body)
            return 204, b""
        if not path.is_file():
            return 404, {"error_code": "NOT_FOUND", "message": "The file being accessed is not found."}
        return (200, path.read_bytes()) if request.method == "GET" else (204, path.unlink() or b"")

    def answer(self, request):
        if request.path == "/oidc/v1/token":
            known = request.headers["Authorization"] == "Basic " + base64.b64encode(b"client:client-secret").decode()
            if known and request.body == b"grant_type=client_credentials&scope=all-apis":
                return 200, {"access_token": TOKEN, "token_type": "Bearer", "expires_in": 3600}
            return 401, {"error": "invalid_client", "error_description": "Client authentication failed"}
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return 403, {"error_code": "PERMISSION_DENIED", "message": "Invalid access token."}
        if found := re.fullmatch(rf"/api/2.0/fs/(files|directories){self.volume}/(.*)", request.path):
            return self.answer_files(request, found[1], self.folder / found[2])
        if request.method == "POST":
            body = json.loads(request.body)
            assert (request.path, body["warehouse_id"]) == ("/api/2.0/sql/statements", "w1")
        handle = self.submit(body["statement"]) if request.method == "POST" else request.path.rpartition("/")[2]
        status = {"state": {None: "RUNNING", (): "SUCCEEDED"}.get(outcome := self.poll(handle), "FAILED")}
        if outcome:
            status["error"] = {"error_code": outcome[0], "message": outcome[1]}
        return 200, {"statement_id": handle, "status": status}


class Snowflake(Lake):
    """Its stage points at `folder`. Set `public_key` to accept the user ETL's key pair."""

    def __init__(self, folder):
        super().__init__(folder)
        self.public_key = None
        self.handles = {}

    def endpoints(self, **credentials):
        settings = {"type": "snowflake", "url": self.url, "stage": "landing", "storage": "stage", "warehouse": "w1"}
        settings |= {"database": "plant", "schema": "ops"} | (credentials or {"token": TOKEN})
        return {"lake": settings, "stage": {"type": "files", "root": str(self.folder)}}

    def execute(self, sql):
        options = r"FILE_FORMAT = \(TYPE = PARQUET USE_LOGICAL_TYPE = TRUE\) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE"
        if found := re.fullmatch(rf"COPY INTO (.+) FROM ({LITERAL}) FILES = \(({LITERALS})\) {options}", sql):
            folder = literals(found[2])[0].removeprefix("@landing/")
            return self.copy(found[1], folder, literals(found[3]), lambda *_: False)
        sql = sql.replace(" TIMESTAMP_LTZ", " TIMESTAMPTZ").replace(" VARIANT", " JSON")
        if found := re.fullmatch(r"ALTER TABLE (.+) ADD COLUMN (.+)", sql):
            for name, kind in re.findall(r'IF NOT EXISTS ("(?:[^"]|"")*") (\w+)', found[2]):
                self.add_column(found[1], name, kind)
        else:
            self.db.execute(sql)

    def accepts(self, request):
        token = request.headers["Authorization"].removeprefix("Bearer ")
        if request.headers["X-Snowflake-Authorization-Token-Type"] != "KEYPAIR_JWT":
            return token == TOKEN
        header, claims, signature = (base64.urlsafe_b64decode(part + "==") for part in token.split("."))
        self.public_key.verify(signature, token.rpartition(".")[0].encode(), padding.PKCS1v15(), hashes.SHA256())
        der = self.public_key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
        claims = json.loads(claims)
        return (
            json.loads(header)["alg"] == "RS256"
            and claims["sub"] == "XY123.ETL"
            and claims["iss"] == "XY123.ETL.SHA256:" + base64.b64encode(hashlib.sha256(der).digest()).decode()
            and 0 < claims["exp"] - claims["iat"] <= 3600
        )

    def answer(self, request):
        if not self.accepts(request) or not request.headers["User-Agent"]:
            return 401, {"code": "390303", "message": "Invalid OAuth access token."}
        handle = request.path.removeprefix("/api/v2/statements/")
        if request.method == "POST":
            identity = uuid.UUID(request.query["requestId"])
            if identity not in self.handles or request.query.get("retry") != "true":
                self.handles[identity] = self.submit(json.loads(request.body)["statement"])
            handle = self.handles[identity]
        if outcome := self.poll(handle):
            return 422, {"code": "002003", "message": outcome[1], "statementHandle": handle}
        return 202 if outcome is None else 200, {"statementHandle": handle}
