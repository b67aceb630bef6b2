"""The pumps in JAGS, for the test and the benchmark that compare with it."""

import subprocess

import numpy as np

MODEL = """model {
  for (i in 1:length(y)) {
    theta[i] ~ dgamma(alpha, beta)
    y[i] ~ dpois(theta[i] * t[i])
  }
  beta ~ dgamma(gamma, delta)
  total <- sum(theta)
}
"""


def run(folder, p, steps, monitors=(), keep=True):
    """Take 1,000 steps and then `steps` more. With `keep`, return the monitored draws by name."""
    values = {"y": p.data["failures"], "t": p.data["time"], "alpha": [p.alpha], "gamma": [p.gamma], "delta": [p.delta]}
    (folder / "model.bug").write_text(MODEL)
    (folder / "data.R").write_text("".join(f"{k} <- c({', '.join(map(str, v))})\n" for k, v in values.items()))
    (folder / "start.R").write_text('beta <- 1\n.RNG.name <- "base::Mersenne-Twister"\n.RNG.seed <- 1\n')
    script = ["model in model.bug", "data in data.R", "compile", "parameters in start.R", "initialize", "update 1000"]
    script += [*(f"monitor {name}" for name in monitors), f"update {steps}", *["coda *"] * keep, "exit", ""]
    (folder / "script").write_text("\n".join(script))
    subprocess.run(["jags", "script"], cwd=folder, check=True, capture_output=True, timeout=120)
    if not keep:
        return {}
    names = [line.split()[0] for line in (folder / "CODAindex.txt").read_text("utf-8").splitlines()]
    draws = np.loadtxt(folder / "CODAchain1.txt", usecols=1).reshape(len(names), steps)
    return {name.replace("[", "").replace("]", ""): row for name, row in zip(names, draws, strict=True)}
