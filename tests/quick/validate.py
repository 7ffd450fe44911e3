"""Prints, as JSON, the faults that a schema finds in each TOML text of a JSON list."""

import json
import sys
import tomllib
from pathlib import Path

from jsonschema import Draft7Validator

schema, texts = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
Draft7Validator.check_schema(schema)


def faults(text: str) -> str:
    errors = Draft7Validator(schema).iter_errors(tomllib.loads(text))
    return "\n".join(f"{list(error.path)}: {error.message}" for error in errors)


print(json.dumps([faults(text) for text in texts]))
