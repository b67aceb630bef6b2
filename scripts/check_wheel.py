"""Build the wheel, install it on its own, and use it from outside the checkout. Needs uv, xdotool and a display."""

import json
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mcviz.engine.registry import models

ROOT = Path(__file__).resolve().parent.parent


def output(*command: object, cwd: Path = ROOT) -> str:
    return subprocess.run(list(map(str, command)), cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def install(folder: Path) -> Path:
    """The installed `mcviz` command, with the locked versions of the run-time dependencies and nothing else."""
    output("uv", "build", "--quiet", "--wheel", "--out-dir", folder)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        if missing := set(output("git", "ls-files", "mcviz").splitlines()) - set(archive.namelist()):
            sys.exit(f"the wheel lacks {', '.join(sorted(missing))}")
    locked, environment = folder / "locked.txt", folder / "environment"
    locked.write_text(output("uv", "export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes"))
    output("uv", "venv", "--quiet", "--python", sys.executable, environment)
    output("uv", "pip", "install", "--quiet", "--python", environment, "--constraint", locked, wheel)
    return environment / "bin" / "mcviz"


def check_model(mcviz: Path, folder: Path, model: str) -> None:
    files = {flag: folder / f"{model}.{suffix}" for flag, suffix in (("--csv", "csv"), ("--plot", "png"))}
    flags = [word for pair in files.items() for word in pair]
    report = json.loads(output(mcviz, "run", model, "--steps", 200, "--json", *flags, cwd=folder))
    if report["steps"] != 200 or not all(file.stat().st_size for file in files.values()):
        sys.exit(f"the installed {model} did not run")
    print(f"{model} runs")


def check_window(mcviz: Path, folder: Path) -> None:
    with subprocess.Popen([mcviz], cwd=folder, stderr=subprocess.PIPE, text=True) as app:
        try:
            search = ["xdotool", "search", "--sync", "--onlyvisible", "--pid", str(app.pid)]
            subprocess.run(search, check=True, timeout=60, stdout=subprocess.DEVNULL)
            time.sleep(5)  # Long enough to load a model and paint it.
            running = app.poll() is None
            app.send_signal(signal.SIGINT)
            complaints = app.communicate(timeout=60)[1]
        finally:
            app.kill()
    if not running or app.returncode not in (0, 130) or "Traceback" in complaints:
        sys.exit(f"the installed window ended with {app.returncode}:\n{complaints}")
    print("the window starts")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        mcviz = install(folder)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda model: check_model(mcviz, folder, model), models()))
        check_window(mcviz, folder)


if __name__ == "__main__":
    main()
