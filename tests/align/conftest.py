import pytest


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Five small tables for training and one for validation."""
    from tablereason.align.data.build import build_data

    folder = tmp_path_factory.mktemp("align")
    (folder / "tables").mkdir()
    for number in range(6):
        rows = ["Name,Age", *(f"P{row},{number}{row}" for row in range(1 + number % 3))]
        (folder / "tables" / f"{number}.csv").write_text("\n".join(rows))
    build_data(folder / "tables", folder / "data", validation_share=0.001, workers=1)
    return folder / "data"


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    from tiny_models import idefics3, save_tiny_model

    folder = tmp_path_factory.mktemp("tiny")
    save_tiny_model(idefics3, folder)
    return str(folder)
