"""Builds the project beside this file several times, and keeps dbt's artifacts.

Run it with the Python that "make dbt" installs.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
DBT = Path(sys.executable).with_name("dbt")
SLOWLY = ["--vars", "{pace: 3}"]

# Each invocation is kept under its name. The last one stays in target/, as it would in a project.
INVOCATIONS = {
    "earlier/1-first-build.json": ["build", *SLOWLY],
    "earlier/2-build.json": ["build", *SLOWLY],
    "earlier/3-failed-test.json": ["build", "--vars", "{pace: 3, sign: -1}"],
    "earlier/4-tests.json": ["test", "--vars", "{pace: 3, sign: -1}"],
    "earlier/5-two-models.json": ["run", "--select", "stg_orders", "dashboard", *SLOWLY],
    "earlier/6-compile.json": ["compile", *SLOWLY],
    "target/run_results.json": ["build", *SLOWLY],
}


def keep(project: Path, artifact: str, name: str) -> None:
    """Saves an artifact without its bulk, and without the paths of this machine."""
    text = (project / "target" / artifact).read_text().replace(str(project), "/shop")
    content: dict[str, Any] = json.loads(text)
    for bulk in {"macros", "docs"} & content.keys():
        content[bulk] = {}

    (HERE / name).parent.mkdir(exist_ok=True)
    (HERE / name).write_text(json.dumps(content) + "\n")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(shutil.copytree(HERE / "project", Path(scratch) / "shop"))
        env = os.environ | {"DO_NOT_TRACK": "1"}

        for name, arguments in INVOCATIONS.items():
            # dbt exits with 1 when a test fails, which is what some of these are for.
            subprocess.run([DBT, *arguments, "--quiet"], cwd=project, env=env, check=False)
            keep(project, "run_results.json", name)
        keep(project, "manifest.json", "target/manifest.json")
        keep(project, "graph_summary.json", "target/graph_summary.json")

        subprocess.run([DBT, "source", "freshness", "--quiet"], cwd=project, env=env, check=True)
        keep(project, "sources.json", "target/sources.json")


if __name__ == "__main__":
    main()
