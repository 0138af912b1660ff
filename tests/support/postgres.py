"""An independent PostgreSQL client, on a database of its own."""

import psycopg
from psycopg.rows import dict_row

from support.basics import unique


class Postgres:
    def __init__(self, server_env):
        self.env = {name: value for name, value in server_env.items() if name.startswith("PG")}
        self.name = unique("test")
        with self.connect("postgres") as connection:
            connection.execute(f"create database {self.name}")
        self.env["PGDATABASE"] = self.name
        self.url = "postgresql://{PGUSER}@{PGHOST}:{PGPORT}/{PGDATABASE}".format(**self.env)

    def connect(self, database=None, autocommit=True):
        return psycopg.connect(
            host=self.env["PGHOST"],
            port=self.env["PGPORT"],
            user=self.env["PGUSER"],
            dbname=database or self.name,
            autocommit=autocommit,
            row_factory=dict_row,
        )

    def query(self, statement, arguments=None):
        """Runs a statement on a new connection, and returns its rows, if any, as dicts."""
        with self.connect() as connection:
            cursor = connection.execute(statement, arguments)
            return cursor.fetchall() if cursor.description else []

    def value(self, statement, arguments=None):
        [row] = self.query(statement, arguments)
        [value] = row.values()
        return value

    def drop(self):
        with self.connect("postgres") as connection:
            connection.execute(f"drop database {self.name} with (force)")
