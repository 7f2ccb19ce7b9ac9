import gc

import pytest
import tiny_models
import torch
import transformers

from tablereason.models.local import loading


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
    folder = tmp_path_factory.mktemp("tiny")
    tiny_models.save_tiny_model(tiny_models.idefics3, folder)
    return str(folder)


@pytest.fixture(autouse=True, scope="module")
def quick_collections():
    """Each training starts by collecting garbage, which would visit all of torch's objects."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture
def exact(monkeypatch):
    monkeypatch.setattr(loading, "fastest_dtype", lambda device: torch.float32)


@pytest.fixture(params=["idefics3", "llava", "gemma3", "qwen3_vl"])
def architecture(request, tmp_path, monkeypatch):
    processor = tiny_models.save_tiny_model(getattr(tiny_models, request.param), tmp_path / "base")
    if request.param == "qwen3_vl":
        monkeypatch.setattr(
            transformers.AutoProcessor, "from_pretrained", lambda *_, **__: processor
        )
        monkeypatch.setattr(type(processor), "save_pretrained", lambda *_: None)
    return str(tmp_path / "base")
