"""Real test answers, learners × questions: 1 right, 0 wrong, NaN not answered or not asked."""

from importlib import resources

import numpy as np
import pandas as pd

_SKILLS = {
    "fractions": [
        "whole number to fraction",
        "separate the whole number",
        "simplify first",
        "common denominator",
        "borrow from the whole number",
        "column borrow",
        "subtract numerators",
        "reduce the answer",
    ],
    "ecpe": ["morphosyntactic rules", "cohesive rules", "lexical rules"],
}


def load_sat() -> pd.DataFrame:
    """200 learners × 80 quantitative questions of the Swedish SAT. Needs no download.

    A scored sample of the answers that Joakim Wallmark distributes in IRTorch, under the MIT
    licence; `sat-LICENSE.txt`, beside this module, has the details.

    Examples
    --------
    >>> load_sat().shape
    (200, 80)
    """
    with resources.files(__package__).joinpath("sat.csv").open("rb") as file:
        return pd.read_csv(file, index_col=0).astype(float).rename_axis(columns="question")


def load_fractions() -> pd.DataFrame:
    """536 learners × 20 fraction subtractions, with no blanks. Downloads 3 kB.

    Collected by K. K. Tatsuoka, and packaged in `edmdata` (Balamuta, Culpepper and Douglas; MIT).
    `load_skills("fractions")` says what each question tests.
    """
    return _gradebook("items_fractions")


def load_ecpe() -> pd.DataFrame:
    """2,922 learners × 28 English grammar questions, with no blanks. Downloads 14 kB.

    From the Examination for the Certificate of Proficiency in English (Templin and Hoffman),
    packaged in `edmdata` (Balamuta, Culpepper and Douglas; MIT). `load_skills("ecpe")` says what
    each question tests.
    """
    return _gradebook("items_ecpe")


def load_pisa() -> pd.DataFrame:
    """4,978 US learners × 76 mathematics questions of PISA 2012, 69% blank. Downloads 66 kB.

    Collected by the OECD, and packaged in `edmdata` (Balamuta, Culpepper and Douglas; MIT).
    """
    return _gradebook("items_pisa12_us_math")


def load_skills(name: str) -> pd.DataFrame:
    """A test's published skill table: questions × skills, True where the question needs the skill.

    Parameters
    ----------
    name : "fractions" or "ecpe"
        The table's index equals the columns of `load_fractions()` or `load_ecpe()`.
    """
    if name not in _SKILLS:
        raise ValueError(f"Skill tables exist for {list(_SKILLS)}, not for {name!r}.")
    table = _read_r_matrix(f"qmatrix_{name}").astype(bool)
    return table.set_axis(_SKILLS[name], axis=1).rename_axis(index="question", columns="skill")


def _gradebook(name: str) -> pd.DataFrame:
    answers = _read_r_matrix(name).astype(float)
    # One of the sources has no row names, and the others' only count the rows.
    numbers = np.arange(1, len(answers) + 1).astype(str)
    answers.index = "L" + pd.Index(numbers).str.zfill(len(numbers[-1]))
    return answers.rename_axis(index="learner", columns="question")


def _read_r_matrix(name: str) -> pd.DataFrame:
    # Imported here, since `load_sat` needs neither and they take half a second.
    import rdata

    from .downloads import fetch

    # A skill table is a plain matrix with an R class of its own.
    objects = rdata.read_rda(
        fetch(f"{name}.rda"), constructor_dict={"q_matrix": lambda matrix, attributes: matrix}
    )
    return objects[name].to_pandas()
