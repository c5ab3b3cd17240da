"""The first lesson's part for the reader's own file, run with such files and nothing else."""

from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest

LESSON = Path(__file__).parents[2] / "notebooks" / "00_start.ipynb"
FILES = {
    "blanks": "name,kind,price,kg\nA,van,9,\nB,car,,1.5\nC,car,4,1.1\nD,,8,2\nE,van,7,3\n",
    "semicolons and dates": "Sales\n\nshop;day;total\nN;2024-01-05;1,5\nS;2024-02-01;7,25\n"
    "N;2024-03-09;3,5\nS;2024-03-09;9\n",
    "only categories": "id,eyes,hair\n1,blue,red\n2,blue,fair\n3,brown,red\n4,brown,red\n",
    "two rows": "name,height\nA,180\nB,165\n",
}


@pytest.mark.parametrize("kind", FILES)
def test_it_runs_from_there_to_the_end(tmp_path, kind):
    (path := tmp_path / "mine.csv").write_text(FILES[kind])
    cells = nbformat.read(LESSON, as_version=4).cells
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    first = next(at for at, source in enumerate(code) if "my_file = None" in source)
    scope = {}
    exec("\n".join(code[first:]).replace("my_file = None", f"my_file = {str(path)!r}"), scope)
    plt.close("all")
    assert "body" not in scope["table"]
    assert list(scope["mine"].chosen) == list(scope["table"])
    assert scope["mine"].describe().share.sum() == pytest.approx(1)
