"""Doing what an error says."""

import re

import numpy as np
import pandas as pd
import pytest


def refusal(call, match):
    with pytest.raises(ValueError, match=match) as caught:
        call()
    return str(caught.value)


def code_in(message):
    return re.findall("`(.+?)`", message)


def follow(code, **variables):
    """The value of an expression, or after an assignment that of the variable `data`."""
    scope = {"np": np, "pd": pd} | variables
    if " = " not in code:
        return eval(code, scope)
    exec(code, scope)
    return scope["data"]


def metrics_in(message):
    """Those that a message advises, after the one that it is about."""
    return re.findall(r'(?<!^)metric="(\w+)"', message)


def matrix_of(selection):
    costs = selection.source.costs
    return costs.block(np.arange(costs.shape[0]))
