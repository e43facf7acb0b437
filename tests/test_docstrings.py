"""Every public function says what its parameters are, and has an example that runs."""

import doctest
import inspect

import pytest

import circpc_core as cpc

FUNCTIONS = [name for name in cpc.__all__ if inspect.isfunction(getattr(cpc, name))]


@pytest.mark.parametrize("name", cpc.__all__)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner, account = doctest.DocTestRunner(), []
    for example in doctest.DocTestFinder().find(getattr(cpc, name), name, globs={"cpc": cpc}):
        runner.run(example, out=account.append)
    assert not runner.failures, "".join(account)
    assert runner.tries or name not in FUNCTIONS, f"{name} has no example"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_parameters_are_named(name):
    function = getattr(cpc, name)
    # `fit` explains these for every function that takes its choices.
    shared = set() if function is cpc.fit else {"engine", "seed", "progress"}
    unnamed = [own for own in inspect.signature(function).parameters if f"`{own}`" not in function.__doc__]
    assert set(unnamed) <= shared
