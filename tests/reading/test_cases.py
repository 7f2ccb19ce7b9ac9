import json
from pathlib import Path

import pytest

from tablereason import read_tables

EXPECTED = json.loads((Path(__file__).parents[1] / "cases/expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_awkward_file(name, cases):
    assert [table.to_rows() for table in read_tables(cases / name)] == EXPECTED[name]
