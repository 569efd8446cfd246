"""What the tests share."""

import os
from collections.abc import Callable
from typing import NoReturn

import pytest

import lampion


@pytest.fixture
def cornell() -> lampion.Scene:
    return lampion.load("builtin:cornell")


@pytest.fixture
def absent() -> Callable[[str], NoReturn]:
    """Skips a test that needs something which is not installed, but fails it in CI."""

    def give_up(what: str) -> NoReturn:
        if os.environ.get("CI"):
            pytest.fail(f"CI is set, but {what} is absent")
        pytest.skip(f"{what} is absent")

    return give_up
