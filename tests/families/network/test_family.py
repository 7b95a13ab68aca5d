"""A network as a feature family, against timm by itself."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import timm
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import texfeat
from texfeat import ImageError, extract
from texfeat.deep import Deep
from texfeat.images.sources import source as sources

from ...builders import save_network
from ...support import noise, photo, save


def by_timm(name, images, whole=False, **options):
    network = timm.create_model(name, pretrained=True, num_classes=0, **options).eval()
    config = timm.data.resolve_model_data_config(network)
    config |= {"crop_mode": "squash", "crop_pct": 1.0} if whole else {}
    if "img_size" in options:
        config["input_size"] = 3, options["img_size"], options["img_size"]
    transform = timm.data.create_transform(**config)
    with torch.no_grad():
        batch = [transform(Image.fromarray(image).convert("RGB")) for image in images]
        return network(torch.stack(batch)).numpy()


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4 * np.abs(expected).max())


def test_a_network_from_the_hub_matches_timm():
    images = [photo((90, 120, 3)), photo((300, 260))]
    table = extract(images, "deep:resnet18.a1_in1k")
    assert_close(table.values, by_timm("resnet18.a1_in1k", images))
    assert table.names[-1] == "deep_resnet18_a1_in1k_0511"


def test_a_transformer_at_another_size(transformer):
    images = [photo((70, 50, 3), seed) for seed in range(9)]
    table = extract(images, f"deep:{transformer}:64")
    assert_close(table.values, by_timm(f"local-dir:{transformer}", images, img_size=64))
    assert table.names[0] == "deep_vit_0000_s64"


@settings(max_examples=10)
@given(st.tuples(*[st.integers(0, 19)] * 2), st.tuples(*[st.integers(1, 20)] * 2), st.booleans())
def test_a_region_is_its_whole_bounding_box(convolutional, start, sides, as_object):
    image, labels = noise((40, 44, 3)), np.zeros((40, 44), np.uint8)
    box = np.s_[start[0] : start[0] + sides[0], start[1] : start[1] + sides[1]]
    labels[box][0, 0] = labels[box][-1, -1] = 7
    table = extract(image, Deep(convolutional), **{"objects" if as_object else "masks": labels})
    assert_close(table.values, by_timm(f"local-dir:{convolutional}", [image[box]], whole=True))


def test_tiles_of_a_resized_image_take_the_original_pixels(convolutional):
    image = noise((60, 90, 3))
    table = extract(image, ["lbp", Deep(convolutional)], size=20, tile=20)
    expected = by_timm(f"local-dir:{convolutional}", [image[:, :60], image[:, 60:]], whole=True)
    assert_close(table.values[:, 59:], expected)


def test_a_long_image_is_seen_whole(convolutional):
    image = noise((3, 900, 3))
    expected = by_timm(f"local-dir:{convolutional}", [image], whole=True)
    assert_close(extract([image], Deep(convolutional)).values, expected)


def test_other_pixel_types_and_channels(convolutional):
    deep, image = Deep(convolutional), photo((30, 30, 3))
    expected = extract(image, deep).values
    assert_close(extract(image * np.uint16(257), deep, value_range=(0, 65535)).values, expected)
    assert_close(extract(image / 255, deep).values, expected)
    bands = [np.dstack([image[..., ::-1], noise((30, 30, 2))])]
    assert_close(extract(bands, deep, channels=[2, 1, 0]).values, expected)
    with pytest.raises(ImageError, match="one or three channel"):
        extract(bands, deep, channels="each")


def test_families_share_one_decode_and_keep_their_order(convolutional, monkeypatch):
    deep, read, calls = Deep(convolutional), sources.read_pictures, []
    monkeypatch.setattr(sources, "read_pictures", lambda *a: calls.append(a[0]) or read(*a))
    for k in range(3):
        save(f"in/{k}.png", photo((30, 40, 3), k))
    table = extract("in", ["glrlm", deep, "lbp"], preprocess="paper")
    assert len(calls) == 3
    parts = [extract("in", f, preprocess="paper") for f in ("glrlm", "lbp")]
    parts.insert(1, extract("in", deep))
    assert table.names == [name for part in parts for name in part.names]
    np.testing.assert_array_equal(table.values, np.hstack(parts))


def test_failed_files_and_empty_regions_keep_their_rows(convolutional, run):
    for name, mask in {"a": 255, "b": 0, "c": 255}.items():
        save(f"in/{name}.png", noise((20, 20)))
        save(f"masks/{name}.png", np.full((20, 20), mask, np.uint8))
    open("in/c.png", "w").close()
    features = f"deep:{convolutional}"
    assert run("extract", "in", "--masks", "masks", "--features", features, "-o", "t.csv").exit_code
    table = texfeat.load("t.csv")
    assert np.isnan(table.values).mean(1).tolist() == [0, 1, 1]
    notes = [row.get("note") for row in table.rows]
    assert notes == [None, "the region has no pixels", "the file is empty"]


def test_a_family_travels_to_workers(convolutional):
    deep, images = Deep(convolutional), list(noise((3, 20, 20)))
    assert len(pickle.dumps(deep)) < 1000 and pickle.loads(pickle.dumps(deep)) == deep
    with ThreadPoolExecutor(2) as pool:
        assert_close(extract(images, deep, executor=pool).values, extract(images, deep).values)


def test_new_weights_in_a_folder_are_noticed():
    before = extract(noise((20, 20)), f"deep:{save_network('net', 'test_vit')}")
    after = extract(noise((20, 20)), f"deep:{save_network('net', 'test_vit', seed=1)}")
    assert not np.allclose(before.values, after.values)
    with pytest.raises(ValueError, match="not those that the features came from"):
        Deep("net", weights=before.settings["features"][0]["weights"])


@pytest.mark.parametrize(
    ("features", "options", "message"),
    [
        ("deep", {}, "say which network"),
        ("deep:resnet81.a1_in1k", {}, "did you mean"),
        ("deep:.", {}, "must hold a timm model's config.json"),
        ("deep:resnet18.a1_in1k", {"size": 64}, "texture features only"),
        ("deep:resnet18.a1_in1k:0", {}, "size must be"),
    ],
)
def test_refusals(features, options, message):
    with pytest.raises(ValueError, match=message):
        extract(noise((20, 20)), features, **options)


def test_a_networks_columns_can_be_asked_for_alone(convolutional):
    image = photo((64, 64))
    whole = texfeat.extract(image, "deep:resnet18.a1_in1k:64")
    chosen = [whole.names[300], whole.names[7]]
    table = texfeat.extract(image, [*chosen, "lbp_57"])
    assert table.families == ["deep_resnet18_a1_in1k_s64"] * 2 + ["lbp"]
    np.testing.assert_array_equal(table.values[0, :2], [whole[name][0] for name in chosen])
    own = texfeat.extract(image, f"deep(model={convolutional!r}, outputs=[3])")
    assert own.values == texfeat.extract(image, f"deep:{convolutional}").values[0, 3]
    with pytest.raises(ValueError, match="where a folder is"):
        texfeat.extract(image, own.names)
