"""Choosing the parameters of a later round: the prior, cut to where the posterior is (Deistler et al., 2022)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.types import Array
from .simulation import Prior, draw, join, take

# The share of the posterior so far that lies outside the core of a round's region.
_LEFT_OUT = 5e-3
_POSTERIOR_DRAWS = 20_000
_PRIOR_DRAWS = 100_000
# Where the posterior covers less of the prior than 1 in so many, a wider region is taken.
_MOST_TRIES = 1000
# A regression learns from simulations anywhere, and a cut prior only bends it. So it is not cut for less than a
# twentyfold gain in the simulations near the posterior.
_WIDE_REGION = 0.05


def edges_of(draws: Array) -> Array:
    """(columns, 2): the outermost of the prior's draws where its density ends at an edge, and else infinity.

    At a side, take the ratio of the gap between the 1st and the 100th draw to that between the 100th and the 1000th.
    It is 0.11 if the density jumps to 0, and 0.42 if it falls to 0 in a line; a normal tail gives 1.6.
    """
    bounds = np.tile([-np.inf, np.inf], (draws.shape[1], 1))
    ordered = np.sort(draws, 0)
    for side, (outermost, near, far) in enumerate((ordered[[0, 99, 999]], ordered[[-1, -100, -1000]])):
        ends = (abs(near - outermost) <= 0.6 * abs(far - near)) & (ordered[0] < ordered[-1])
        bounds[ends, side] = outermost[ends]
    return bounds


def around(bounds: Array, draws: Array) -> Array:
    """The bounds, widened for later draws that come closer to the prior's true edges."""
    return np.asarray(np.c_[np.fmin(bounds[:, 0], np.nanmin(draws, 0)), np.fmax(bounds[:, 1], np.nanmax(draws, 0))])


def prior_draws(prior: Prior) -> Any:
    return draw(prior, _PRIOR_DRAWS, _PRIOR_DRAWS)


def _is_normal(samples: Array, logs: Array) -> bool:
    """Whether a normal distribution has hardly more entropy than the posterior, whose log-densities are `logs`."""
    whole = np.isfinite(logs)
    covariance = np.atleast_2d(np.cov(samples[whole].reshape(whole.sum(), -1).T))
    entropy = (np.linalg.slogdet(2 * np.pi * covariance)[1] + len(covariance)) / 2
    return bool(entropy + logs[whole].mean() < 0.03 * len(covariance))


def _margin(parameters: int, is_normal: bool) -> float:
    """How many times as much of the prior a region holds as its core.

    A flow blurs the step at a cut, so a cut at the core makes a posterior 10 to 20% too narrow. A normal one gets 1.6
    times the core's radius. An intricate one of many parameters is too wide in early rounds anyway: a margin of 2
    costs slcp 0.35 in log-density.
    """
    return max(2, 1.6 ** min(parameters, 50)) if is_normal else 1 + min(1, 2.0 ** (2 - parameters))


def propose(
    prior: Prior, sample: Callable[[int], Array], log_prob: Callable[[Any], Array], is_linear: bool, count: int
) -> Any:
    """Draws of the prior that lie in the posterior's likeliest region. `is_linear` if a regression is the posterior."""
    samples = sample(_POSTERIOR_DRAWS)
    logs = log_prob(samples)
    is_normal = is_linear or _is_normal(samples, logs)
    least, margin = np.nanquantile(logs, _LEFT_OUT), _margin(samples[0].size, is_normal)
    kept: list[Any] = []
    densities, inside = np.empty(0), 0
    for _ in range(-(-_MOST_TRIES * count // _PRIOR_DRAWS)):
        drawn = prior_draws(prior)
        own = np.nan_to_num(log_prob(drawn), nan=-np.inf)
        inside += int(np.count_nonzero(own >= least))
        if not kept and inside > _PRIOR_DRAWS * min(_WIDE_REGION if is_linear else 1, 1 / margin):
            return draw(prior, count)
        densities = np.r_[densities, own]
        best = np.sort(np.argsort(-densities, kind="stable")[: max(count, round(margin * inside))])
        kept, densities = [take(join([*kept, drawn]), best)], densities[best]
        if margin * inside >= count:
            break
    # Within the region the first draws are kept, since the likeliest would not follow the prior.
    return take(kept[0], np.arange(count))
