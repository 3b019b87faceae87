"""Print each dependency pinned to the oldest release series that pyproject.toml allows, for pip."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
for requirement in [*project["dependencies"], *project["optional-dependencies"]["dask"]]:
    name, floor = requirement.split(">=")
    print(f"{name}=={floor}{'' if '.' in floor else '.0'}.*")
