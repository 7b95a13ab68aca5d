import pytest

timm = pytest.importorskip("timm", reason="the deep extra is not installed")
import torch  # noqa: E402


def save_network(folder, architecture, seed=0, **options):
    """A small network with random weights, as a user's folder."""
    torch.manual_seed(seed)
    network = timm.create_model(architecture, **options)
    timm.models.save_for_hf(network, folder, safe_serialization=True)
    return str(folder)


@pytest.fixture(scope="session")
def convolutional(tmp_path_factory):
    return save_network(tmp_path_factory.mktemp("Smith's nets") / "conv", "test_resnet")


@pytest.fixture(scope="session")
def transformer(tmp_path_factory):
    return save_network(tmp_path_factory.mktemp("nets") / "vit", "test_vit")
