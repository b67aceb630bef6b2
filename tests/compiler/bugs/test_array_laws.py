import numpy as np
import pytest
from scipy import stats

from mcviz import Run
from mcviz.compiler import flow
from mcviz.compiler.expression import ONE, evaluate, load
from mcviz.compiler.loops import BANK, Loop
from tests.compiler.running import after, assert_gives, network_of, value_of, with_unknowns
from tests.exactness import assert_frequencies, assert_mean


def positive_definite(d, seed=0):
    root = np.random.default_rng(seed).normal(size=(d, d + 3))
    return root @ root.T / d


@pytest.mark.parametrize("d", [2, 4, 7])
def test_densities_of_vectors_and_matrices(d):
    (x, m), s, w = np.random.default_rng(d).normal(size=(2, d)), positive_definite(d), positive_definite(d, 1)
    normal, inverse = stats.multivariate_normal, np.linalg.inv(s)
    expected = {
        "mnorm(x, m, s)": normal(m, inverse).logpdf(x),
        "mnorm(x, m, inverse(s))": normal(m, s).logpdf(x),
        "mnorm.vcov(x, m, s)": normal(m, s).logpdf(x),
        "mt(x, m, s, 3.5)": stats.multivariate_t(m, inverse, 3.5).logpdf(x),
        "wish(w, s, 9.5)": stats.wishart(9.5, inverse).logpdf(w),
    }
    calls = ", ".join(f"logdensity.{call}" for call in expected)
    assert_gives(f"c({calls})", list(expected.values()), x=x, m=m, s=s, w=w)


def test_densities_of_categories_and_shares():
    a, p = np.array([2, 0.5, 1.5]), np.array([0.2, 0.5, 0.3])
    expected = [0.125, 0, stats.multinomial(9, a / 4).pmf([4, 0, 5]), stats.dirichlet(a).pdf(p)]
    assert_gives("c(dcat(2, a), dcat(4, a), dmulti(y, a, 9), ddirch(p, a))", expected, a=a, p=p, y=[4, 0, 5])


@pytest.mark.parametrize("odds", [1, 2.5])
def test_hypergeometric(odds):
    exact = stats.nchypergeom_fisher(13, 8, 7, odds)
    calls = f"dhyper(x, 8, b, 7, {odds}), dhyper(1, 8, b, 7, {odds}), phyper(x, 8, b, 7, s), qhyper(0.4, 8, b, 7, s)"
    assert_gives(f"c({calls})", [exact.pmf(4), 0, exact.cdf(4), exact.ppf(0.4)], x=4, b=5, s=odds)


@pytest.mark.parametrize(
    "call",
    [
        "logdensity.mnorm(x, m, s %*% t(s))",
        "logdensity.mnorm.vcov(x, m, s %*% t(s))",
        "logdensity.mt(x, m, s %*% t(s), 3 + m[1]^2)",
        "logdensity.wish(s %*% t(s), inverse(t(s) %*% s), 9 + m[1])",
        "logdensity.dirch(exp(x)/sum(exp(x)), exp(m))",
        "logdensity.multi(c(1, 0, 2, 4, 1), exp(m), 8) + logdensity.cat(2, exp(x))",
        "logdensity.hyper(4, 8, 5, 7, exp(m[1]))",
        "inprod(sort(x), m) + prod(rep(x, 6)) + max(c(s %*% (s + 1), m))",
        "sd(s) + interp.lin(m[1], c(-9, 0, 9), x[1:3])",
    ],
)
def test_gradient_against_differences(call):
    rng = np.random.default_rng(1)
    network = with_unknowns(f"out <- {call}", x=rng.normal(size=5), m=rng.normal(size=5), s=positive_definite(5))
    graph, out = network.graph, network.variables["out"].addresses
    free = np.concatenate([network.variables[name].addresses for name in "xms"])
    stages = flow.stages(graph.families, graph)
    seed = Loop(1, flow.slopes(load(out), ONE, lambda _: True))
    found = after(graph, [*flow.forward(stages), seed, *flow.backward(stages, lambda _: True)], free + BANK)
    start, direction, ends = graph.image[free], rng.normal(size=len(free)), []
    for step in (1e-6, -1e-6):
        graph.image[free] = start + step * direction
        ends.append(value_of(network, "out")[0])
    assert found @ direction == pytest.approx((ends[0] - ends[1]) / 2e-6, rel=1e-5)


def test_draws():
    code = """model {
      k ~ dcat(a);  h ~ dhyper(8, 5, 7, 2.5);  y ~ dmulti(a, 9);  p ~ ddirch(a)
      x ~ dmnorm(m, s);  v ~ dmnorm.vcov(m, s);  t ~ dmt(m, s, 12);  w ~ dwish(s, 7.5);  u ~ dmnorm.vcov(m, w)
    }"""
    a, m, s = np.array([2, 0.5, 1.5]), np.arange(5.0), positive_definite(5)
    run, inverse = Run("bugs", code=code, data={"a": a, "m": m, "s": s}, chains=1), np.linalg.inv(s)
    run.advance(20_000)
    draws = {name: run.trace[name][0] for name in "khypxvtwu"}
    assert_frequencies(np.bincount(draws["k"].astype(int))[1:], a / 4)
    assert_frequencies(np.bincount(draws["h"].astype(int)), stats.nchypergeom_fisher(13, 8, 7, 2.5).pmf(range(8)))
    laws = {"y": stats.multinomial(9, a / 4), "p": stats.dirichlet(a)}
    moments = {name: (law.mean(), law.cov()) for name, law in laws.items()}
    moments |= {"x": (m, inverse), "v": (m, s), "t": (m, inverse * 1.2), "u": (m, 7.5 * inverse)}
    for name, (mean, covariance) in moments.items():
        gaps = draws[name] - mean
        for i, j in zip(*np.tril_indices(len(mean)), strict=True):
            assert_mean(gaps[:, i] * gaps[:, j], covariance[i, j], resolves=covariance.max() / 20)
        for gap in gaps.T:
            assert_mean(gap, 0)
    assert_mean(draws["w"][:, 0, 3] ** 2, stats.wishart(7.5, inverse).var()[0, 3] + (7.5 * inverse[0, 3]) ** 2)


def test_a_shape_of_zero_holds_a_share_at_zero():
    network = network_of("for (i in 1:3) { p[i, 1:3] ~ ddirch(a[i, ]) }", a=[[1, 0, 2], [0, 3, 0], [1, 1, 1]])
    np.testing.assert_array_equal(
        network.graph.image[network.variables["p"].addresses].reshape(3, 3).T,
        [[np.nan, 0, np.nan], [0, 1, 0], [np.nan] * 3],
    )
    assert [evaluate(nodes.values[0], None, nodes.addresses.size).tolist() for nodes in network.nodes] == [
        [1, 2],
        [1, 1, 1],
    ]


def test_matrices_of_several_sizes_in_one_loop():
    s, statement = positive_definite(5), "out[i] <- sum(inverse(s[1:n[i], 1:n[i]])) + logdet(s[1:n[i], 1:n[i]])"
    network = with_unknowns(f"n <- c(2, 5, 1, 2); for (i in 1:4) {{ {statement} }}", s=s)
    expected = [np.linalg.inv(s[:n, :n]).sum() + np.log(np.linalg.det(s[:n, :n])) for n in (2, 5, 1, 2)]
    np.testing.assert_allclose(value_of(network, "out"), expected)


def test_the_code_of_a_factorisation_does_not_grow_with_the_matrix():
    networks = [with_unknowns("out <- inverse(s)", s=positive_definite(d)) for d in (8, 40)]
    assert len(networks[0].graph.families) == len(networks[1].graph.families)
    np.testing.assert_allclose(value_of(networks[1], "out") @ positive_definite(40), np.eye(40), atol=1e-9)
