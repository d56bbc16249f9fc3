"""Data sets that NumPy writes."""

import io
import zipfile

import numpy as np
import pytest
from dumped_images import Reader, Refusal
from numpy.testing import assert_array_equal

IMAGES = np.random.default_rng(0).integers(0, 256, (6, 5, 7, 3), dtype=np.uint8)
PLANAR = np.ascontiguousarray(IMAGES.transpose(0, 3, 1, 2))
LABELS = np.array([2, 0, 1, 1, 0, 2])


@pytest.fixture
def brood(request):
    return Reader(request.config.getoption("--binaries"))


@pytest.fixture
def load(brood, tmp_path):
    def save_and_load(*unnamed, **arrays):
        np.savez_compressed(tmp_path / "data.npz", *unnamed, **arrays)
        return brood.data_set(tmp_path / "data.npz")

    return save_and_load


@pytest.mark.parametrize(
    "images",
    [
        IMAGES,
        PLANAR,
        np.asfortranarray(IMAGES),
        IMAGES.astype(np.int64),
        IMAGES.astype(">u2"),
        IMAGES.astype(np.float32),
        IMAGES / 255,
        (PLANAR / 255).astype(">f4"),
        (PLANAR / 255).astype(np.float16),
    ],
)
def test_every_type_and_layout_gives_the_same_images(load, images):
    data = load(images=images, labels=LABELS)
    assert_array_equal(data.training, IMAGES)
    assert data.training_labels == LABELS.tolist()


@pytest.mark.parametrize("store", [np.asarray, np.asfortranarray, lambda array: array.astype(np.float32)])
def test_arrays_of_many_blocks_keep_their_order(load, store):
    random = np.random.default_rng(1)
    images, labels = random.integers(0, 256, (999, 3, 5, 7), dtype=np.uint8), np.arange(999) % 50
    data = load(x=store(images), y=store(np.eye(50, dtype=np.uint8)[labels]))
    assert_array_equal(data.training, images.transpose(0, 2, 3, 1))
    assert data.training_labels == labels.tolist()


def test_grey_images_need_no_channel_axis(load):
    for images in (IMAGES[..., 0], IMAGES[..., :1], PLANAR[:, :1]):
        assert_array_equal(load(images, LABELS).training, IMAGES[..., :1])
    assert_array_equal(load(IMAGES > 99, LABELS).training, 255 * (IMAGES > 99))


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (LABELS[:, None].astype(np.uint8), ["0", "1", "2"]),
        (LABELS * 6.0 - 1, ["-1", "5", "11"]),
        (np.eye(3, dtype=np.float32)[LABELS], ["0", "1", "2"]),
        (np.array(["a", "é猫", "🐕"])[LABELS], ["a", "é猫", "🐕"]),
        (np.array([b"ant", b"bee", b"z"])[LABELS], ["ant", "bee", "z"]),
    ],
)
def test_labels_may_be_numbers_names_or_one_hot(load, labels, classes):
    data = load(X=IMAGES, y=labels)
    assert (data.classes, data.training_labels) == (classes, LABELS.tolist())


@pytest.mark.parametrize(("x", "y"), [("x_{}", "y_{}"), ("{}_images", "{}_labels"), ("{}X", "{}Y")])
def test_parts_are_found_by_name(load, x, y):
    arrays = {"classes": np.array(["ant", "bee", "cat"]), "notes": np.zeros(2)}
    for part, rows in {"train": slice(0, 3), "val": slice(3, 4), "test": slice(4, 6)}.items():
        arrays |= {x.format(part): IMAGES[rows], y.format(part): LABELS[rows]}
    data = load(**arrays)
    assert_array_equal(data.training, IMAGES[:4])
    assert_array_equal(data.test, IMAGES[4:])
    assert data.test_labels == [0, 2]
    assert data.audit["classes"][1] == {"name": "bee", "training": 1, "validation": 1, "test": 0}


def test_unknown_arrays_are_reported(load):
    skipped = load(IMAGES, LABELS, IMAGES, x_dev=IMAGES).audit["skipped"]["examples"]
    assert [entry["file"] for entry in skipped] == ["arr_2.npy", "x_dev.npy"]


def test_an_enclosed_npz_file_is_named(brood, tmp_path):
    np.savez(tmp_path / "data.npz", IMAGES, LABELS)
    with zipfile.ZipFile(tmp_path / "outer.zip", "w") as file:
        file.write(tmp_path / "data.npz", "set/data.npz")
    with pytest.raises(Refusal, match="holds data.npz; unpack it and name the .npz"):
        brood.data_set(tmp_path / "outer.zip")
    with pytest.raises(Refusal, match="holds data.npz; name the .npz"):
        brood.data_set(tmp_path)


def test_unpacked_arrays_load_too(brood, tmp_path):
    np.save(tmp_path / "x.npy", IMAGES)
    np.save(tmp_path / "y.npy", LABELS)
    assert_array_equal(brood.data_set(tmp_path).training, IMAGES)
    assert_array_equal(brood.data_set(tmp_path / "x.npy").training, IMAGES)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": IMAGES[:, :3]}, r"x.npy.*could be \(N, H, W, C\) or \(N, C, H, W\)"),
        ({"x": np.zeros((6, 5, 5, 5))}, "neither"),
        ({"x": IMAGES.reshape(6, -1)}, "reshape"),
        ({"x": IMAGES[:0]}, "empty"),
        ({"x": IMAGES / 127.5 - 1}, "image 1 holds the value -.*not standardised"),
        ({"x": IMAGES * 257.0}, "scale is unknown"),
        ({"x": np.where(IMAGES > 250, np.nan, 0.5)}, "value -?nan"),
        ({"x": np.where(IMAGES > 250, 1.6, 0.4)}, "largest value is 1.6"),
        ({"classes": np.array(["a", "b", "a"])}, "two classes are called 'a'"),
        ({"classes": np.array([b"a", b"b", b"\xe9"])}, "not UTF-8"),
        ({"x": IMAGES.astype(object)}, "pickled"),
        ({"x": IMAGES.astype(complex)}, "c16"),
        ({"y": LABELS[:5]}, "y.npy.*6 images"),
        ({"y": LABELS / 2}, "label 3 is 0.5"),
        ({"y": np.ones((6, 3))}, "one-hot"),
        ({"y": np.array(["a", "", "b"])[LABELS]}, "label 3 is empty"),
        ({"y": np.zeros((6, 100_001), np.uint8)}, "the limit is 100000 classes"),
        ({"x": np.zeros((100_001, 1, 1), np.uint8), "y": np.arange(100_001)}, "100001 classes"),
        ({"y": LABELS * 0}, "two classes"),
        ({"images": IMAGES}, "images.npy and x.npy"),
        ({"x_test": IMAGES}, "do not pair"),
        ({"x_test": IMAGES, "y_test": LABELS + 1}, "y_test.npy.*label 3"),
        ({"x_test": IMAGES / 255, "y_test": LABELS}, "scale them alike"),
        ({"x_val": IMAGES[..., :1], "y_val": LABELS}, "validation images are 1x5x7"),
        ({"classes": np.array(["a", "b"])}, "names 2 classes"),
    ],
)
def test_what_is_unclear_is_named(load, arrays, message):
    with pytest.raises(Refusal, match=message):
        load(**{"x": IMAGES, "y": LABELS} | arrays)


@pytest.mark.parametrize("shape", [(4_000_000_000, 28, 28), (2**62, 2**62, 4), (6, 5, 8)])
def test_a_header_that_claims_more_than_the_file_holds_is_refused(brood, tmp_path, shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_2_0(header, {"descr": "|u1", "fortran_order": False, "shape": shape})
    np.savez(tmp_path / "data.npz", y=LABELS)
    with zipfile.ZipFile(tmp_path / "data.npz", "a") as file:
        file.writestr("x.npy", header.getvalue() + bytes(6 * 5 * 7))
    with pytest.raises(Refusal, match="x.npy.*cut short"):
        brood.data_set(tmp_path / "data.npz")
