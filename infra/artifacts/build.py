"""Builds one function or layer of the template, for `sam build`. Any Python 3 can run this.

A function holds our own source. A layer holds libraries: a dependency group of pyproject.toml,
at the versions in uv.lock.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from infra.bootstrap import TOOLS, uv

ROOT = TOOLS.parent
PYTHON = "3.13"
HOLDS_RUNS = "functions/engine.py layers/sac_api layers/sac_agent layers/sac_sandbox layers/sac_web"
SOURCES = {
    "api": HOLDS_RUNS + " layers/sac_ingest",
    "agent": HOLDS_RUNS,
    "merge": HOLDS_RUNS,
    "authorizer": "layers/sac_api layers/sac_agent layers/sac_sandbox layers/sac_web",
    "sandbox": "functions/index.py layers/sac_sandbox",
    "indexer": "functions/index.py layers/sac_ingest",
    "web": "layers/sac_web layers/sac_ingest",
    "ingest": "layers/sac_ingest layers/sac_agent layers/sac_sandbox layers/sac_web",
}
IN_EVERY_FUNCTION = "functions/__init__.py functions/logs.py sdk/sac_sdk"
# Dependencies of dependencies that no function imports: gRPC, the model hub and symbolic algebra.
PRUNED = ("opensearch-protobufs", "huggingface-hub", "sympy")
AWS_SERVICES = ("bedrock-runtime", "lambda", "s3", "secretsmanager", "stepfunctions", "sts")
BENEATH = {"core": [], "api": ["core", "model"]}  # by default a layer lies on core alone


def build_function(name: str, target: Path) -> None:
    for path in f"functions/{name} {IN_EVERY_FUNCTION} {SOURCES[name]}".split():
        copy = target / (path if path.startswith("functions") else Path(path).name)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / path).is_dir():
            shutil.copytree(ROOT / path, copy, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / path, copy)
    _compile(target, "/var/task")


def build_layer(name: str, target: Path) -> None:
    beneath = {line for each in BENEATH.get(name, ["core"]) for line in _locked(each)}
    wanted = "\n".join(line for line in _locked(name) if line not in beneath)
    library = target / "python"
    install = "pip install --quiet --no-deps --require-hashes --only-binary :all: --link-mode copy"
    machine = "aarch64" if "[arm64]" in (ROOT / "template.yaml").read_text() else "x86_64"
    # Lambda's Amazon Linux 2023 has glibc 2.34.
    platform = f"--python-platform {machine}-manylinux_2_34 --python-version {PYTHON}"
    command = [uv(), *install.split(), *platform.split(), "--target", str(library), "-r", "-"]
    subprocess.run(command, input=wanted.encode(), check=True)
    unused = [
        *(path for path in library.glob("bin/*") if path.name != "monty"),
        *(
            path
            for path in library.glob("botocore/data/*/*")
            if path.parent.name not in AWS_SERVICES
        ),
        *library.glob("numpy/**/tests"),
        *library.glob("onnxruntime/transformers"),
        *library.glob("onnxruntime/capi/libonnxruntime.so*"),  # the Python module has its own copy
    ]
    for path in unused:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    _compile(library, "/opt/python")


def _locked(layer: str) -> "list[str]":
    """A requirement a line, with its hashes."""
    export = f"export --quiet --locked --no-header --no-annotate --only-group layer-{layer}"
    command = [uv(), *export.split(), *(f"--prune={name}" for name in PRUNED)]
    text = subprocess.check_output(command, cwd=ROOT).decode()
    return re.sub(r"\\\n", "", text).splitlines()


def _compile(folder: Path, deployed_at: str) -> None:
    """Lambda cannot cache bytecode, so without this every cold start compiles what it imports."""
    python = [uv(), "run", "--quiet", "--no-project", "--python", PYTHON, "python"]
    options = ["-qq", "--invalidation-mode", "unchecked-hash", "-s", str(folder), "-p", deployed_at]
    if subprocess.call([*python, "-m", "compileall", *options, str(folder)], cwd=folder):
        print(f"No bytecode without Python {PYTHON}: cold starts will be slower.", file=sys.stderr)


if __name__ == "__main__":
    parts = re.fullmatch(r"(\w+)(Function|Layer)", sys.argv[1])
    assert parts, "a logical id in the template ends in Function or Layer"
    build = build_function if parts[2] == "Function" else build_layer
    build(parts[1].lower(), Path(sys.argv[2]))
    # Lambda runs as a user who owns none of the files, whatever the builder's umask.
    subprocess.run(["chmod", "-R", "a+rX,go-w", sys.argv[2]], check=True)
