import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest


def pump(speed, diameter, blades):
    tip = np.pi * diameter / 1000 * speed / 60
    head = tip**2 / 18 * np.exp(-((20 / (3 * tip)) ** 2)) * blades / (blades + 1)
    efficiency = 0.8 - (speed / 2000 - 1) ** 2 - (diameter / 200 - 1) ** 2 - 0.002 * blades**2
    return head, 0.0545 * head / efficiency


def test_the_walk_through_reaches_the_optimum_of_a_fine_grid_and_shows_its_output(tmp_path):
    page = (Path(__file__).parents[2] / "docs/optimizing.md").read_text("utf-8")
    blocks = re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL)
    (tmp_path / "simulate.sh").write_text(dict(blocks)["bash"])
    (tmp_path / "main.c").write_text(dict(blocks)["c"])
    script = "set -e\n" + "".join(text for kind, text in blocks if kind == "sh")
    path = f"{Path(os.environ['RBFNET_COMMAND']).resolve().parent}:{os.environ['PATH']}"
    printed = subprocess.check_output(
        script, shell=True, cwd=tmp_path, env={"PATH": path}, text=True
    )

    heads, powers = pump(*np.ix_(np.arange(1500, 2700), np.arange(180, 250, 0.2), np.arange(2, 9)))
    for text in (printed, page):
        best = np.array(re.search(r"function_std\(power\)\n(.*)", text)[1].split(",")[:3], float)
        assert pump(*best) == pytest.approx([30, powers[heads >= 30].min()], rel=0.003)
        head = float(re.search(r"^head ([\d.]+)$", text, re.MULTILINE)[1])
        assert head == pytest.approx(pump(2400, 220, 4)[0], abs=0.15)
    got, shown = (re.findall(r"^speed +(\S+) +(\S+)$", it, re.MULTILINE) for it in (printed, page))
    assert np.array(got[-1], float) == pytest.approx(np.array(shown[-1], float), abs=0.02)
