"""The pumps in JAGS, for the test and the benchmark that compare with it."""

from tests import jags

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
    draws = jags.run(folder, MODEL, values, monitors, steps, {"beta": 1}, keep=keep)
    return {name.replace("[", "").replace("]", ""): chains[0] for name, chains in draws.items()}
