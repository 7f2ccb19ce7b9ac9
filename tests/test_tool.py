import json
import shutil

import pytest
from langchain_tests.integration_tests import ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests

from tablereason.errors import SetupError


class WithTool:
    @pytest.fixture(autouse=True)
    def make_tool(self, served, table):
        self.made = served().as_tool(table)

    @property
    def tool_constructor(self):
        return self.made

    @property
    def tool_invoke_params_example(self):
        return {"source": "plain.png", "question": "Who?"}


class TestToolUnit(WithTool, ToolsUnitTests):
    pass


class TestToolIntegration(WithTool, ToolsIntegrationTests):
    pass


def test_the_tool_reads_only_what_it_was_given(served, server, table, tmp_path):
    (allowed := tmp_path / "reports").mkdir()
    (tmp_path / "reports-private").mkdir()
    for name in ("reports/a.png", "reports/.hidden.png", "b.png", "reports-private/c.png"):
        shutil.copy(table, tmp_path / name)
    (allowed / "link.png").symlink_to(tmp_path / "b.png")
    tool = served().as_tool(allowed)
    assert tool.description.endswith("Files: a.png.")
    outside = [str(tmp_path / "b.png"), "../b.png", "../reports-private/c.png", "link.png"]
    for source in [*outside, ".hidden.png", "missing.png", "a\0.png", ""]:
        assert "not one of this tool's files" in tool.invoke({"source": source, "question": "Who?"})
    assert not server.requests
    assert json.loads(tool.invoke({"source": "a.png", "question": "Who?"}))["answer"] == ["x"]


def test_a_tool_without_files_is_refused(served):
    with pytest.raises(SetupError, match="which files"):
        served().as_tool()
