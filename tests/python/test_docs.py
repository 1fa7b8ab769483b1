import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/python.md",
        "docs/scaling.md",
        "docs/derivatives.md",
        "docs/optimizing.md",
        "docs/maps.md",
    ],
)
@pytest.mark.filterwarnings("error::rbfnet.RBFWarning")
def test_the_examples_run_without_a_warning(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall("```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})
