import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_runs_the_demo_outside_the_checkout_with_no_download(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert sum(item.file_size for item in wheel.infolist() if item.filename.endswith(".safetensors")) < 25e6
    environment = os.environ | {
        "PYTHONPATH": str(tmp_path / "site"),
        "HF_HOME": str(tmp_path / "none"),
        "HF_HUB_OFFLINE": "1",
    }
    code = "import corpus_tools.cli as cli; print(cli.__file__); cli.main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "demo"], cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(str(tmp_path / "site")) and "synthetic" in done.stdout
    assert (
        "nobody says it: Bu haberin ayrıntıları" in done.stdout and "nobody says it: Więcej szczegółów" in done.stdout
    )
    assert all((tmp_path / "corpus-demo" / lang / "lstm/model.json").is_file() for lang in ("tr", "pl"))
