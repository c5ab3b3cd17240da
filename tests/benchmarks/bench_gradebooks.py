"""What a teacher gets: the right clusters, a true verdict on them, and a good short form."""

from functools import partial
from itertools import combinations

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_rand_score, r2_score

import repsel_nb as rs
from tests.sec.books import rasch_book

from .bench_sec import REAL_SETS, responses
from .measure import report, timed


def planted():
    """Adjusted Rand index of k=5 against five planted topics, over 20 seeds."""
    books = [rs.datasets.make_gradebook(random_state=seed) for seed in range(20)]
    scores = [adjusted_rand_score(topics, rs.fit_sec(Y, k=5).column_labels) for Y, topics in books]
    report(mean=np.mean(scores), worst=min(scores))


def verdicts():
    """Of 20 seeds, how many are said to have clusters, and to predict."""
    for shape, k in [((43, 143), 5), ((200, 80), 5), ((100, 30), 3), ((24, 10), 2)]:
        kinds = {
            "topics": lambda seed: rs.datasets.make_gradebook(*shape, k, random_state=seed)[0],
            "rasch": lambda seed: rasch_book(seed, shape, spread=1.5),
        }
        for kind, make in kinds.items():
            fits = [rs.fit_sec(make(seed), k=k, sides="questions") for seed in range(100, 120)]
            has_clusters = sum(fit.stability().has_clusters for fit in fits)
            predicts = sum(fit.held_out().is_clear for fit in fits)
            report(shape=shape, data=kind, has_clusters=has_clusters, predicts=predicts)


def _agreement_of_subsamples(Y, group):
    """The mean adjusted Rand index, on the learners that two samples of 80% share."""
    labels = np.full((5, len(Y)), -2)
    for seed, row in enumerate(labels):
        sample = np.random.default_rng(seed).permutation(len(Y))[: len(Y) * 4 // 5]
        row[sample] = group(Y[sample])
    pairs = (np.array(pair) for pair in combinations(labels, 2))
    return np.mean([adjusted_rand_score(*pair[:, pair.min(axis=0) > -2]) for pair in pairs])


def learner_groups():
    """Agreement between subsamples, over k from 3 to 5, beside k-medoids on Hamming distances."""
    methods = {
        "ours": lambda Y, k: rs.fit_sec(Y, k=k, sides="rows").row_labels,
        "hamming": lambda Y, k: rs.select(np.nan_to_num(Y, nan=2), metric="hamming", k=k).labels,
    }
    for name in REAL_SETS:
        Y = np.asarray(responses(name))
        scores = {
            key: np.mean([_agreement_of_subsamples(Y, partial(group, k=k)) for k in (3, 4, 5)])
            for key, group in methods.items()
        }
        report(data=name, **scores)


def _whole_test(name):
    """Answers with a known total: the commonest booklet of 16 or more questions."""
    Y = np.asarray(responses(name))
    if name == "sat":  # Its few blanks are skipped questions.
        return np.nan_to_num(Y)
    booklets, sizes = np.unique(~np.isnan(Y), axis=0, return_counts=True)
    asked = booklets[np.argmax(sizes * (booklets.sum(axis=1) >= 16))]
    return Y[(np.isnan(Y) != asked).all(axis=1)][:, asked]


def _by_item_total(Y, k):
    centred = Y - Y.mean(axis=0)
    correlations = centred.T @ centred.sum(axis=1) / (np.linalg.norm(centred, axis=0) + 1e-12)
    return np.argsort(-correlations)[:k]


def _by_greedy_regression(Y, k):
    left, chosen = Y - Y.mean(axis=0), []
    total = left.sum(axis=1)
    for _ in range(k):
        chosen.append(np.argmax((total @ left) ** 2 / ((left**2).sum(axis=0) + 1e-9)))
        column = left[:, chosen[-1]]
        left = left - np.outer(column, column @ left / (column @ column))
    return chosen


def short_forms():
    """Held-out R² of the total over 30 splits, from 40 learners and from up to 300."""
    for n_learners in (40, 300):
        table = []
        for name, k in ((name, k) for name in REAL_SETS for k in (5, 10)):
            Y, scores = _whole_test(name), []
            for seed in range(30):
                mixed = np.random.default_rng(seed).permutation(Y)
                old, new = np.split(mixed, [min(n_learners, len(Y) * 3 // 5)])
                form, totals = rs.shorten(old, k), new.sum(axis=1)
                scores.append([form.r2, r2_score(totals, form.predict(new))])
                for chosen in (_by_item_total(old, k), _by_greedy_regression(old, k)):
                    peer = LinearRegression().fit(old[:, chosen], old.sum(axis=1))
                    scores[-1].append(peer.score(new[:, chosen], totals))
            table.append(np.mean(scores, axis=0))
        stated, ours, item_total, greedy = np.transpose(table)
        means = {"ours": ours, "stated": stated, "item_total": item_total, "greedy": greedy}
        leads = ours - np.maximum(item_total, greedy)
        means = {key: values.mean() for key, values in means.items()}
        report(learners=n_learners, **means, lead=leads.mean(), least_lead=leads.min())


def seconds():
    """`stability` and `shorten` at 200 × 80, without clusters and with."""
    for name, Y in [("sat", responses("sat")), ("planted", rs.datasets.make_gradebook(200, 80)[0])]:
        fitting, fit = timed(partial(rs.fit_sec, Y, k=5), repeats=5)
        stability, shorten = (
            timed(call, 5)[0] for call in (fit.stability, partial(rs.shorten, Y, 5))
        )
        report(data=name, fit=fitting, stability=stability, shorten=shorten)


PARTS = [planted, verdicts, learner_groups, short_forms, seconds]
