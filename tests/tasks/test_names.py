import pytest

from embsim.tasks.arguments import name_parts, unique_names


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (
            ["/d/linux.en.txt.gz", "/d/cc.en.300.vec", "/d/wiki/", "/d/news/*.txt"],
            ["linux.en", "cc.en.300", "wiki", "news"],
        ),
        (["s3://b/en/wiki.txt", "s3://b/de/wiki.txt"], ["en/wiki", "de/wiki"]),
        (["/d/a.txt", "/d/a.vec", "/d/a-1.txt"], ["a-2", "a-3", "a-1"]),
        (["https://user:secret@host/a.vec?token=secret"], ["a"]),
    ],
)
def test_names(paths, expected):
    assert unique_names([name_parts(path) for path in paths]) == expected
