import subprocess
import sys
from pathlib import Path

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "negative_data_rejection",
]
LEFT_OUT = [
    *("delete_collection", "delete_image", "set_descriptors"),  # the others need these as they are
    "add_model",  # it cannot make a ZIP archive
    "watch_folder",  # a path that it makes up could be this machine's root
]


def test_schemathesis_finds_no_error_and_no_mismatch(stack, collection, colours, tmp_path):
    """Path parameters are real, so that requests get past the 404."""
    (tmp_path / "schemathesis.toml").write_text(
        f'[parameters]\n"path.collection" = "{collection.name}"\n'
        f'"path.image_id" = "{colours["red"][0]}"\n"path.task_id" = "{collection.recluster()}"\n'
        '[checks.negative_data_rejection]\nexpected-statuses = ["4xx"]\n'
    )
    before = {it.name for it in stack.client.collections()}
    done = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{stack.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {stack.key}", "--checks", ",".join(CHECKS)),
            *("--seed", "1", "--max-examples", "12", "--phases", "fuzzing", "--no-shrink"),
            *("--exclude-operation-id-regex", f"^({'|'.join(LEFT_OUT)})$"),
            "--suppress-health-check=all",
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    for name in {it.name for it in stack.client.collections()} - before:
        stack.client.collection(name).drop()
    assert done.returncode == 0, done.stdout + done.stderr
