from functools import cache

import browsers
import pytest


@pytest.fixture(scope="package", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    with getattr(browsers, request.param)(tmp_path_factory.mktemp(request.param)) as tab:
        yield tab


@pytest.fixture
def tab(browser):
    before = len(browser.complaints)
    yield browser
    assert not browser.complaints[before:]


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    """The address of the page of the report that a function makes. Each is made once."""
    return cache(lambda make: make().save(tmp_path_factory.mktemp("page"), "html")[0].as_uri())
