"""A local Schema Registry, written from the documentation of Confluent's REST API."""

import base64
import io
import json
import re

import fastavro

from support.http_server import HttpServer


class Registry(HttpServer):
    """`with Registry() as registry`; `registry.endpoint` goes in a configuration's endpoints.

    It checks one rule of backward compatibility: a field that a subject's last version lacks needs a default.
    """

    def __init__(self, user=None, password=None):
        super().__init__()
        self.endpoint = {"type": "registry", "url": self.url} | ({"user": user, "password": password} if user else {})
        self.authorization = user and "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
        self.schemas = []
        self.subjects = {}

    def register(self, subject, schema, **fields):
        """Returns the id. Other fields, such as `references`, are served back with the schema."""
        entry = {"schema": json.dumps(schema), **fields}
        if entry not in self.schemas:
            self.schemas.append(entry)
        number = self.schemas.index(entry) + 1
        if number not in self.subjects.setdefault(subject, []):
            self.subjects[subject].append(number)
        return number

    def schema(self, number):
        return json.loads(self.schemas[number - 1]["schema"])

    def encode(self, number, record):
        out = io.BytesIO()
        fastavro.schemaless_writer(out, self.schema(number), record)
        return b"\0" + number.to_bytes(4, "big") + out.getvalue()

    def decode(self, message):
        assert message[0] == 0
        return fastavro.schemaless_reader(io.BytesIO(message[5:]), self.schema(int.from_bytes(message[1:5], "big")))

    def _post(self, subject, schema):
        fastavro.parse_schema(schema)
        if subject in self.subjects:
            known = {field["name"] for field in self.schema(self.subjects[subject][-1])["fields"]}
            if any(field["name"] not in known and "default" not in field for field in schema["fields"]):
                return 409, {"error_code": 40901, "message": "The schema is incompatible with an earlier one"}
        return 200, {"id": self.register(subject, schema)}

    def answer(self, request):
        if self.authorization and request.headers["Authorization"] != self.authorization:
            return 401, {"error_code": 401, "message": "Unauthorized"}
        if request.path == "/subjects":
            return 200, list(self.subjects)
        if found := re.fullmatch(r"/schemas/ids/(\d+)", request.path):
            if 0 < int(found[1]) <= len(self.schemas):
                return 200, self.schemas[int(found[1]) - 1]
            return 404, {"error_code": 40403, "message": "Schema not found"}
        if request.method == "POST" and (found := re.fullmatch(r"/subjects/(.+)/versions", request.path)):
            return self._post(found[1], json.loads(json.loads(request.body)["schema"]))
        if found := re.fullmatch(r"/subjects/(.+)/versions/(\d+)", request.path):
            if 0 < int(found[2]) <= len(self.subjects.get(found[1], [])):
                number = self.subjects[found[1]][int(found[2]) - 1]
                return 200, {"subject": found[1], "version": int(found[2]), "id": number, **self.schemas[number - 1]}
            return 404, {"error_code": 40401, "message": "Subject not found"}
        return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}
