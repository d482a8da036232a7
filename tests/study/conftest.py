import pytest


@pytest.fixture(autouse=True)
def charts_only_where_they_are_read(request):
    if not request.node.get_closest_marker("charts"):
        request.getfixturevalue("blank_charts")
