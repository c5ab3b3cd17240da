"""The peer of one SEC fit: what a careful reader of the paper would write in NumPy."""

import numpy as np
from scipy.special import entr, expit

STEPS_PER_CHECK = 10


def dense_fista(Y, lam, gamma, tol=1e-6):
    """(P) on dense A and B, by FISTA with restarts, an adaptive step and the closed-form prox.

    Y is -1/0/+1. Returns the objective, once the duality gap is within `tol`.
    """
    observed = Y != 0

    def loss(M):
        return np.logaddexp(0, -Y * M)[observed].sum()

    X = ahead = [np.zeros((n, n)) for n in Y.shape]
    M = M_ahead = np.zeros(Y.shape)
    momentum, step = 1.0, 8 / np.linalg.norm(Y, 2) ** 2
    while True:
        for _ in range(STEPS_PER_CHECK):
            T, start = Y * expit(-Y * M_ahead), loss(M_ahead)
            pulls = T @ Y.T, T.T @ Y
            while True:
                new = [
                    _shrink(Z + step * pull, step * lam, step * gamma)
                    for Z, pull in zip(ahead, pulls, strict=True)
                ]
                moves = [Z - old for Z, old in zip(new, ahead, strict=True)]
                M_new = new[0] @ Y + Y @ new[1].T
                model = start - np.vdot(T, M_new - M_ahead)
                model += sum(np.vdot(move, move) for move in moves) / (2 * step)
                if loss(M_new) <= model + 1e-12 * start:
                    break
                step /= 2
            changes = [Z - old for Z, old in zip(new, X, strict=True)]
            if sum(map(np.vdot, moves, changes)) < 0:
                momentum = 1.0
            following = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
            carry, momentum = (momentum - 1) / following, following
            ahead = [Z + carry * change for Z, change in zip(new, changes, strict=True)]
            X, M, M_ahead = new, M_new, M_new + carry * (M_new - M)
        step *= 1.2
        objective = loss(M) + sum(
            lam * np.linalg.norm(Z, axis=0).sum() + gamma * Z.sum() for Z in X
        )
        if objective - _bound(Y, M, lam, gamma) <= tol * objective:
            return objective


def _shrink(Z, lam, gamma):
    V = np.maximum(Z - gamma, 0)
    np.fill_diagonal(V, 0)
    return V * np.maximum(1 - lam / np.maximum(np.linalg.norm(V, axis=0), 1e-300), 0)


def _bound(Y, M, lam, gamma):
    """The dual's value at the residuals, scaled down by Newton's method until feasible."""
    T, scale = Y * expit(-Y * M), 1.0
    for pull in (T @ Y.T, T.T @ Y):
        np.fill_diagonal(pull, 0)
        while True:
            excess = np.maximum(scale * pull - gamma, 0)
            loads = np.linalg.norm(excess, axis=0)
            worst = loads.argmax()
            if loads[worst] <= lam * (1 + 1e-10):
                break
            scale -= (loads[worst] - lam) * loads[worst] / (excess[:, worst] @ pull[:, worst])
    shares = scale * np.abs(T)
    return (entr(shares) + entr(1 - shares)).sum()
