"""A made-up gradebook whose questions fall into known clusters."""

from typing import Any

import numpy as np
import pandas as pd


def make_gradebook(
    n_learners: int = 43,
    n_questions: int = 143,
    n_clusters: int = 5,
    *,
    noise: tuple[float, float] = (0.05, 0.2),
    correlation: float = 0.25,
    missing: float = 0.05,
    random_state: int | np.random.Generator | None = 0,
) -> tuple[pd.DataFrame, pd.Series]:
    """Right and wrong answers to questions that each test one of a few topics.

    A learner has mastered a topic or not. One who has answers its questions rightly but for
    slips, and one who has not answers wrongly but for lucky guesses (the DINA model with one
    skill per question). Topics differ in size and difficulty, and able learners tend to master
    all of them. No question is a clean copy of its topic.

    Parameters
    ----------
    n_learners, n_questions, n_clusters : int
        The default size is that of the first data set of Lan, Studer and Baraniuk.
    noise : (float, float)
        The range from which each question draws its chance of a slip, and of a guess.
    correlation : float
        Between a learner's abilities in two topics.
    missing : float
        The chance that an answer is blank.
    random_state : int, Generator or None

    Returns
    -------
    Y : DataFrame of shape (n_learners, n_questions)
        1 for right, 0 for wrong, NaN for blank.
    topics : Series of length n_questions
        Each question's cluster, from 0 to `n_clusters - 1`.

    Examples
    --------
    >>> Y, topics = make_gradebook()
    >>> Y.shape, topics.nunique()
    ((43, 143), 5)
    """
    if n_learners < 1 or not 1 <= n_clusters <= n_questions:
        raise ValueError(
            "A gradebook needs a learner, a cluster, and a question for each cluster; got "
            f"n_learners={n_learners}, n_questions={n_questions}, n_clusters={n_clusters}."
        )
    shares: dict[str, Any] = {"noise": noise, "correlation": correlation, "missing": missing}
    for name, value in shares.items():
        if not 0 <= np.min(value) <= np.max(value) <= 1:
            raise ValueError(f"{name} must lie between 0 and 1; got {value}.")
    rng = np.random.default_rng(random_state)

    others = rng.integers(n_clusters, size=n_questions - n_clusters)
    topics = rng.permutation(np.concatenate([np.arange(n_clusters), others]))
    general, specific = rng.normal(size=(n_learners, 1)), rng.normal(size=(n_learners, n_clusters))
    ability = np.sqrt(correlation) * general + np.sqrt(1 - correlation) * specific
    mastered = ability > rng.uniform(-0.7, 0.25, n_clusters)  # By 40% to 75% of a class.

    slip, guess = rng.uniform(*noise, size=(2, n_questions))
    chance = np.where(mastered[:, topics], 1 - slip, guess)
    answers = (rng.random(chance.shape) < chance).astype(float)
    answers[rng.random(chance.shape) < missing] = np.nan

    learners = pd.Index([f"L{i + 1}" for i in range(n_learners)], name="learner")
    questions = pd.Index([f"Q{j + 1}" for j in range(n_questions)], name="question")
    return pd.DataFrame(answers, learners, questions), pd.Series(topics, questions, name="topic")
