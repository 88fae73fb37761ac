from pathlib import Path

import nbclient
import nbformat
import pytest

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_draws(root, path):
    notebook = nbclient.execute(nbformat.read(path, as_version=4))
    shown = {form for cell in notebook.cells for output in cell.get("outputs", []) for form in output.get("data", {})}
    assert {"image/png", "text/html"} <= shown
    for cell in (cell for cell in notebook.cells if "mem.context(" in cell.source):
        assert "under the blue pot" in cell.outputs[0].text
