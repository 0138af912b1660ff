"""A client of the API that holds every answer against schemas/openapi.json."""

import http.client
import json
import re
from urllib.parse import urlsplit

from jsonschema import Draft202012Validator

from support.basics import ROOT

OPENAPI = json.loads((ROOT / "schemas/openapi.json").read_text())


def operation(method, path):
    for pattern, methods in OPENAPI["paths"].items():
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", pattern), path.split("?")[0]):
            return methods[method.lower()]
    raise AssertionError(f"{path} is not in openapi.json")


class Api:
    def __init__(self, url, token=None, tls=None):
        self.address = urlsplit(url).netloc
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.tls = tls

    def raw(self, method, path, body=None, headers=None):
        """The response to any path, with its bytes in `body`."""
        if self.tls:
            connection = http.client.HTTPSConnection(self.address, timeout=120, context=self.tls)
        else:
            connection = http.client.HTTPConnection(self.address, timeout=120)
        try:
            connection.request(method, path, body, self.headers | (headers or {}))
            response = connection.getresponse()
            response.body = response.read()
            return response
        finally:
            connection.close()

    def __call__(self, method, path, body=None, status=200):
        """The answer of an operation: parsed if it is JSON, else bytes."""
        response = self.raw(method, f"/api/v1{path}", json.dumps(body) if isinstance(body, dict) else body)
        assert response.status == status, response.body
        documented = operation(method, path)["responses"].get(str(status), OPENAPI["components"]["responses"]["Error"])
        media = response.headers.get_content_type()
        schema = documented["content"][media].get("schema")
        if schema is None:
            return response.body
        answer = json.loads(response.body)
        Draft202012Validator(schema | {"components": OPENAPI["components"]}).validate(answer)
        return answer

    def upload(self, data):
        return self("POST", "/files", data)["id"]
