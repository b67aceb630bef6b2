"""The distributions of single numbers, with the parameters that JAGS gives them."""

from dataclasses import dataclass

from mcviz.compiler.expression import INFINITY, MINUS_INFINITY, ZERO, Expr, apply, make, total

LEAST, NEAR_ONE = 1e-300, 1 - 2.0**-53  # A variate that underflows stays inside its support.
_LIMIT = repr(LEAST)
_CHANCE = "a >= 0, a <= 1"


@dataclass(frozen=True)
class Law:
    """Formulas in the value x and the parameters a, b and c. A quantile is of the chance p, or q above it."""

    parameters: str  # Their names, for messages.
    density: str  # Its logarithm, as a sum from which a sampler drops what it cannot change.
    valid: str  # Conditions on the parameters, separated by commas.
    centre: str
    spread: str
    draw: str = ""
    below: str = ""  # P(X ≤ x)
    above: str = ""  # P(X > x), where 1 − below would lose digits.
    quantile: str = ""
    lower: str = "-inf"
    upper: str = "inf"
    discrete: bool = False
    counts: str = ""  # The parameters that are whole numbers.

    def conditions(self, *args: Expr) -> Expr:
        return total(make("require", apply(each, *args)) for each in self.valid.split(", ") if each)

    def log_density(self, x: Expr, *args: Expr) -> Expr:
        """Only within the support."""
        return apply(self.density, *args, x=x) + self.conditions(*args)

    def support(self, *args: Expr) -> tuple[Expr, Expr]:
        return apply(self.lower, *args), apply(self.upper, *args)

    def tail(self, x: Expr, args: tuple[Expr, ...], upper: bool, log: bool = False) -> Expr:
        """P(X > x) if `upper`, else P(X ≤ x), for any x. Its logarithm may last where it would itself underflow."""
        (low, high), x = self.support(*args), make("floor", x) if self.discrete else x
        inside = apply((self.above or f"1 - ({self.below})") if upper else self.below, *args, x=x)
        under, inside, over = (apply("log(a)" if log else "a", each) for each in (upper * 1.0, inside, 1.0 - upper))
        return make(
            "if", make(">=" if self.discrete else ">", x, low), make("if", make("<", x, high), inside, over), under
        )

    def _log_ends(self, lower: Expr, upper: Expr, args: tuple[Expr, ...]) -> list[Expr]:
        """Of the chances below each limit, and then of those above."""
        lower = apply("-floor(-a) - 1", lower) if self.discrete else lower
        return [self.tail(x, args, side, log=True) for side in (False, True) for x in (lower, upper)]

    def log_mass(self, lower: Expr, upper: Expr, *args: Expr) -> Expr:
        """Of the values from `lower` to `upper`, by the tail that keeps more digits."""
        if lower is MINUS_INFINITY and upper is INFINITY:
            return ZERO
        below_low, below_high, above_low, above_high = self._log_ends(lower, upper, args)
        if upper is INFINITY or lower is MINUS_INFINITY:
            return above_low if upper is INFINITY else below_high
        high = apply("a > log(0.5)", below_low)
        whole, beyond = make("if", high, above_low, below_high), make("if", high, above_high, below_low)
        return apply("a + log1m(exp(b - a))", whole, beyond)

    def value_at(self, p: Expr, q: Expr, *args: Expr) -> Expr:
        """The quantile with the chance p below and q = 1 − p above."""
        x = apply(self.quantile, *args, p=p, q=q)
        if not self.discrete:
            return x
        x = apply("max(-floor(-a), 0)", x)  # The root is found only roughly.
        return make("jump", x - make(">=", self.tail(x - 1, args, False), p * (1 - 1e-14)) * make(">", x, ZERO))

    def draw_between(self, lower: Expr, upper: Expr, *args: Expr) -> Expr:
        u, (below_low, below_high, above_low, above_high) = apply("runif(0)"), self._log_ends(lower, upper, args)
        p = apply("exp(b + log(c + (1 - c)*exp(a - b)))", below_low, below_high, u)
        q = apply("exp(a + log(1 - c + c*exp(b - a)))", above_low, above_high, u)
        if self is SCALAR_LAWS["dnorm"]:  # Data may press a truncated normal far into its tail.
            low, high = (apply("(x - a)*sqrt(b)", *args, x=x) for x in (lower, upper))
            side = apply("if(a > 0, -1, 1)", low)
            near, far = (make("log_phi", apply("if(a < 0, -b, c)", side, *pair)) for pair in ((low, high), (high, low)))
            x = apply("a + s*ndtri_exp(n + log(1 + u*expm1(f - n)))/sqrt(b)", *args, s=side, n=near, f=far, u=u)
        else:
            x = self.value_at(p, q, *args)
        return apply("min(max(a, b), c)", x, lower, upper)


def _gamma(parameters: str, valid: str, shape: str, rate: str, power: str = "1") -> Law:
    """(rate × X)^power is a standard gamma variate."""
    k, r, w = f"({shape})", f"({rate})", f"({power})"
    z = f"({r}*x)^{w}"
    return Law(
        parameters, f"log({w}) + {k}*{w}*log({r}) + times0({k}*{w} - 1, log(x)) - {z} - lgamma({k})", valid,
        f"{k}^(1/{w})/{r}", f"{k}^(1/{w} - 0.5)/{r}/{w}", f"max(rgamma({k}, 0)^(1/{w})/{r}, {_LIMIT})",
        f"gammainc({k}, {z})", f"gammaincc({k}, {z})",
        f"if(p < q, gammaincinv({k}, p), gammainccinv({k}, q))^(1/{w})/{r}", lower="0",
    )  # fmt: skip


_NORMAL = "if(p < q, 1, -1)*ndtri(min(p, q))"
_LOG_ABOVE = "if(p < q, log1p(-p), log(q))"
_CHOOSE = "lgamma({0} + 1) - lgamma(x + 1) - lgamma({0} - x + 1)"
# The ratio of two gamma variates, through logarithms, as with small shapes both may underflow.
_BETA = "ilogit(log(rgamma(a + 1, 0)/rgamma(b + 1, 1)) + log(runif(2))/a - log(runif(3))/b)"
_NEAR_ONE = "min(max(0, a - 0.5/sqrt(b)), a + 0.5/sqrt(b))"  # The logarithm of a start, for a vague log-normal.
# Past this non-centrality the density overflows, as it does in JAGS, and far past it SciPy never returns.
_SHIFT = "min(max(a*sqrt(b), -38), 38)"
_SKEW = f"(x*sqrt(b)*{_SHIFT}/sqrt(c + b*x^2))"

SCALAR_LAWS = {
    "dbeta": Law(
        "a b", "times0(a - 1, log(x)) + times0(b - 1, log1m(x)) + lgamma(a + b) - lgamma(a) - lgamma(b)",
        "a > 0, b > 0", "a/(a + b)", "sqrt(a*b/(a + b + 1))/(a + b)", f"min(max({_BETA}, {_LIMIT}), {NEAR_ONE!r})",
        "betainc(a, b, x)", "betainc(b, a, 1 - x)", "betaincinv(a, b, p)", "0", "1",
    ),
    "dchisqr": _gamma("k", "a > 0", "a/2", "0.5"),
    "ddexp": Law(
        "mu tau", "log(b/2) - b*abs(x - a)", "b > 0", "a", "1/b", "a + log(runif(0)/runif(1))/b",
        "if(x < a, exp(b*(x - a))/2, 1 - exp(b*(a - x))/2)", "if(x > a, exp(b*(a - x))/2, 1 - exp(b*(x - a))/2)",
        "a + if(p < q, log(2*p), -log(2*q))/b",
    ),
    "dexp": Law(
        "lambda", "log(a) - a*x", "a > 0", "1/a", "1/a", "-log(runif(0))/a",
        "-expm1(-a*x)", "exp(-a*x)", f"-{_LOG_ABOVE}/a", "0",
    ),
    "df": Law(
        "n m", "lgamma((a + b)/2) - lgamma(a/2) - lgamma(b/2) + a/2*log(a/b) + times0(a/2 - 1, log(x))"
        " - (a + b)/2*log(1 + a*x/b)", "a > 0, b > 0", "1", "1", "rgamma(a/2, 0)/rgamma(b/2, 1)*b/a",
        "betainc(a/2, b/2, a*x/(a*x + b))", "betainc(b/2, a/2, b/(a*x + b))",
        "b/a*betaincinv(a/2, b/2, p)/betaincinv(b/2, a/2, q)", "0",
    ),
    "dflat": Law("", "0", "", "0", "1"),
    "dgamma": _gamma("r lambda", "a > 0, b > 0", "a", "b"),
    "dgen.gamma": _gamma("r lambda b", "a > 0, b > 0, c > 0", "a", "b", "c"),
    "dlnorm": Law(
        "mu tau", "log(b)/2 - log(2*pi)/2 - log(x) - b/2*(log(x) - a)^2", "b > 0", f"exp({_NEAR_ONE})",
        f"exp({_NEAR_ONE})*min(1/sqrt(b), 0.5)",
        "exp(a + rnorm(0)/sqrt(b))", "phi((log(x) - a)*sqrt(b))", "phi((a - log(x))*sqrt(b))",
        f"exp(a + {_NORMAL}/sqrt(b))", "0",
    ),
    "dlogis": Law(
        "mu tau", "log(b) + 2*log_ilogit(b*(x - a)) - b*(x - a)", "b > 0", "a", "2/b",
        "a + (log(runif(0)) - log1m(runif(0)))/b", "ilogit(b*(x - a))", "ilogit(b*(a - x))", "a + log(p/q)/b",
    ),
    "dloglik": Law("lambda", "a", "", "0", "1"),
    "dnchisqr": Law(
        "k delta", "if(b > 0, log(ive(a/2 - 1, sqrt(b*x))/2) - (sqrt(x) - sqrt(b))^2/2 + (a/4 - 0.5)*log(x/b), "
        "(a/2 - 1)*log(x/2) - x/2 - lgamma(a/2) - log(2))", "a > 0, b >= 0", "a + b", "sqrt(2*a + 4*b)",
        "2*rgamma(a/2 + rpois(b/2, 0), 1)", "chndtr(x, a, b)", "", "chndtrix(p, a, b)", "0",
    ),
    "dnorm": Law(
        "mu tau", "log(b)/2 - log(2*pi)/2 - b/2*(x - a)^2", "b > 0", "a", "1/sqrt(b)", "a + rnorm(0)/sqrt(b)",
        "phi((x - a)*sqrt(b))", "phi((a - x)*sqrt(b))", f"a + {_NORMAL}/sqrt(b)",
    ),
    "dnt": Law(
        "mu tau k", "log(b/(c*pi))/2 + lgamma((c + 1)/2) - lgamma(c/2) - (c + 1)/2*log(1 + b*x^2/c) - a^2*b/2"
        f" + log(max(hyp1f1((c + 1)/2, 0.5, {_SKEW}^2/2) + sqrt(2)*{_SKEW}*exp(lgamma(c/2 + 1) - lgamma((c + 1)/2))"
        f"*hyp1f1(c/2 + 1, 1.5, {_SKEW}^2/2), 0))", "b > 0, c > 0, a^2*b < 1400", "a", "1/sqrt(b)",
        "(a + rnorm(0)/sqrt(b))/sqrt(rgamma(c/2, 1)*2/c)", "nctdtr(c, a*sqrt(b), x*sqrt(b))",
        "nctdtr(c, -a*sqrt(b), -x*sqrt(b))", f"if(a^2*b < 1400, nctdtrit(c, {_SHIFT}, p), 0/0)/sqrt(b)",
    ),
    "dpar": Law(
        "alpha c", "log(a) + a*log(b) - (a + 1)*log(x)", "a > 0, b > 0",
        "max(b*(1 + 1/a), min(1, b*exp(5/a)))", "max(b/a, min(1, b*exp(5/a) - b))",
        "b*runif(0)^(-1/a)", "-expm1(a*log(b/x))", "exp(a*log(b/x))", "b*q^(-1/a)", "b",
    ),
    "dscaled.gamma": Law(
        "s df", "lgamma((b + 1)/2) - lgamma(b/2) - log(b*pi)/2 - log(a) - 1.5*log(x) - (b + 1)/2*log(1 + 1/(b*a^2*x))",
        "a > 0, b > 0", "1/a^2", "1/a^2", "rgamma(b/2, 0)/rgamma(0.5, 1)/(b*a^2)", lower="0",
    ),
    "dt": Law(
        "mu tau k", "lgamma((c + 1)/2) - lgamma(c/2) + log(b)/2 - log(c*pi)/2 - (c + 1)/2*log(1 + b/c*(x - a)^2)",
        "b > 0, c > 0", "a", "1/sqrt(b)", "a + rnorm(0)/sqrt(b*rgamma(c/2, 1)*2/c)",
        "stdtr(c, (x - a)*sqrt(b))", "stdtr(c, (a - x)*sqrt(b))", "a + if(p < q, 1, -1)*stdtrit(c, min(p, q))/sqrt(b)",
    ),
    "dunif": Law(
        "a b", "-log(b - a)", "a < b", "min(max(0, a), b)", "(b - a)/2", "a + (b - a)*runif(0)",
        "(x - a)/(b - a)", "(b - x)/(b - a)", "a + (b - a)*p", "a", "b",
    ),
    "dweib": Law(
        "v lambda", "log(a) + log(b) + times0(a - 1, log(x)) - b*exp(a*log(x))", "a > 0, b > 0",
        "b^(-1/a)", "b^(-1/a)/a", "(-log(runif(0))/b)^(1/a)", "-expm1(-b*exp(a*log(x)))", "exp(-b*exp(a*log(x)))",
        f"(-{_LOG_ABOVE}/b)^(1/a)", "0",
    ),
    "dbern": Law(
        "p", "log(chance(x, a))", _CHANCE, "0.5", "0.5", "runif(0) < a", "1 - a", "a", "q < a", "0", "1", discrete=True
    ),
    "dbetabin": Law(
        "a b n", f"{_CHOOSE.format('c')} + lgamma(x + a) + lgamma(c - x + b) - lgamma(c + a + b) + lgamma(a + b)"
        " - lgamma(a) - lgamma(b)", "a > 0, b > 0, c >= 0", "c*a/(a + b)", "c/4", f"rbinom(c, {_BETA}, 4)",
        lower="0", upper="c", discrete=True, counts="c",
    ),
    "dbin": Law(
        "p n", f"{_CHOOSE.format('b')} + times0(x, log(a)) + times0(b - x, log1m(a))", f"{_CHANCE}, b >= 0", "a*b",
        "sqrt(b)/2", "rbinom(b, a, 0)", "betainc(b - x, x + 1, 1 - a)", "betainc(x + 1, b - x, a)", "bdtrik(p, b, a)",
        "0", "b", discrete=True, counts="b",
    ),
    "dgeom": Law(
        "p", "log(a) + times0(x - 1, log1m(a))", "a > 0, a <= 1", "1/a", "1/a", "1 + floor(log(runif(0))/log1p(-a))",
        "-expm1(x*log1p(-a))", "exp(x*log1m(a))", "max(log(q)/log1p(-a), 1)", "1", discrete=True,
    ),
    "dnegbin": Law(
        "p r", "if(x > 0, lgamma(x + b) - lgamma(b), 0) - lgamma(x + 1) + times0(b, log(a)) + times0(x, log1m(a))",
        "a > 0, a <= 1, b >= 0", "b*(1 - a)/a", "sqrt(b*(1 - a))/a", "rpois(rgamma(b, 0)*(1 - a)/a, 1)",
        "betainc(b, x + 1, a)", "betainc(x + 1, b, 1 - a)", "nbdtrik(p, b, a)", "0", discrete=True,
    ),
    "dpois": Law(
        "lambda", "times0(x, log(a)) - a - lgamma(x + 1)", "a >= 0", "a", "sqrt(a)", "rpois(a, 0)",
        "gammaincc(x + 1, a)", "gammainc(x + 1, a)", "pdtrik(p, a)", "0", discrete=True,
    ),
}  # fmt: skip
