"""Prints the API's description, from which the web app's scripts get their types."""

import json

from lookalike_gateway.app import _APIS
from lookalike_gateway.openapi import describe

print(json.dumps(describe([operation for api in _APIS for operation in api.operations])))
