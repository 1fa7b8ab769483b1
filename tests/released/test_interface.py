from pathlib import Path

from interface import describe

HERE = Path(__file__).parent


def test_all_that_was_released_still_holds():
    released = set((HERE / "interface.txt").read_text().splitlines())
    lost = sorted(released - describe(HERE.parents[1]))
    assert not lost, "These no longer hold:\n" + "\n".join(lost)
