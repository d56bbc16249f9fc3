"""Image files and archives that Pillow and Python write, against Pillow's reading of them."""

import ctypes
import gzip
import io
import os
import shutil
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from dumped_images import Reader, Refusal
from load_image import load_image
from numpy.testing import assert_array_equal
from PIL import Image

ORIENTATION = 0x0112
# What a camera stores for an upright picture, under each value of the tag.
STORED = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a),
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.fixture
def brood(request):
    return Reader(request.config.getoption("--binaries"))


def picture(height, width, mode="RGB", seed=0):
    """Smooth, with no symmetry, and a little noise."""
    random = np.random.default_rng(seed)
    coarse = random.integers(20, 235, (4, 5, 4), dtype=np.uint8)
    planes = [
        Image.fromarray(coarse[..., c]).resize((width, height), Image.Resampling.BILINEAR) for c in range(4)
    ]
    pixels = np.dstack(planes) + random.integers(0, 20, (height, width, 4), dtype=np.uint8)
    return Image.fromarray(pixels).convert(mode)


def encoded(image, codec, **options):
    buffer = io.BytesIO()
    image.save(buffer, codec, **options)
    return buffer.getvalue()


def exif(orientation):
    tags = Image.Exif()
    tags[ORIENTATION] = orientation
    return tags


def assert_as_pillow(brood, folder, shape, leave_out=()):
    images, failures = brood.files(folder, *shape)
    assert failures == {}
    differing = [
        name for name in images if not np.array_equal(images[name], load_image(folder / name, *shape))
    ]
    assert [name for name in differing if name not in leave_out] == []
    return images


@pytest.mark.parametrize("shape", [(3, 32, 32), (1, 17, 40), (3, 75, 61), (3, 1, 1)])
def test_every_kind_of_file_in_one_folder_gives_pillows_pixels(brood, tmp_path, shape):
    kinds = {
        "png": ["1", "L", "LA", "P", "RGB", "RGBA"],
        "jpg": ["L", "RGB"],
        "webp": ["RGB", "RGBA"],
        "bmp": ["1", "L", "P", "RGB", "RGBA"],
        "gif": ["L", "P"],
        "tif": ["L", "LA", "RGB", "RGBA", "CMYK"],
    }
    for seed, (suffix, mode) in enumerate((s, m) for s in kinds for m in kinds[s]):
        picture(20 + 7 * seed, 153 - 6 * seed, mode, seed).save(tmp_path / f"{mode}.{suffix}")
    Image.frombytes("CMYK", (50, 40), picture(40, 50, "RGBA").tobytes()).save(tmp_path / "inks.jpg")
    deep = np.asarray(picture(30, 31, "L")).astype(np.uint16) * 256 + 200
    Image.fromarray(deep).save(tmp_path / "16-bit.png")
    Image.fromarray(deep).save(tmp_path / "16-bit.tif")
    picture(33, 45, "LA").save(tmp_path / "with-exif.png", exif=exif(1))
    picture(33, 45).save(tmp_path / "progressive.jpg", progressive=True)
    picture(33, 45).save(tmp_path / "animated.gif", save_all=True, append_images=[picture(33, 45, seed=1)])
    picture(33, 45, "RGBA").save(tmp_path / "big.tif", big_tiff=True)
    for side in (129, 263, 531):
        picture(side, side + 100).save(tmp_path / f"reduced-{side}.jpg")
    assert len(assert_as_pillow(brood, tmp_path, shape)) == 32


@pytest.mark.parametrize(
    ("colour_type", "channels", "bits"),
    [
        (0, 1, 1),
        (0, 1, 2),
        (0, 1, 4),
        (0, 1, 8),
        (2, 3, 8),
        (3, 1, 2),
        (3, 1, 8),
        (4, 2, 8),
        (6, 4, 8),
        (2, 3, 16),
    ],
)
def test_every_png_filter_on_every_layout(brood, tmp_path, colour_type, channels, bits):
    def chunk(kind, contents):
        return (
            struct.pack(">I", len(contents))
            + kind
            + contents
            + struct.pack(">I", zlib.crc32(kind + contents))
        )

    random = np.random.default_rng(0)
    height, width = 20, 13
    for first in range(6):
        rows = random.integers(0, 256, (height, 1 + (width * channels * bits + 7) // 8), dtype=np.uint8)
        rows[:, 0] = (np.arange(height) + first) % 5 if first < 5 else 5
        data = zlib.compress(rows.tobytes())
        (tmp_path / f"{first}.png").write_bytes(
            b"\x89PNG\r\n\x1a\n"
            + chunk(b"IHDR", struct.pack(">IIBBxxx", width, height, bits, colour_type))
            + (chunk(b"PLTE", random.bytes(3 << bits)) if colour_type == 3 else b"")
            + chunk(b"IDAT", data[:9])
            + chunk(b"IDAT", data[9:])
            + chunk(b"IEND", b"")
        )
    assert list(brood.files(tmp_path, 3, height, width)[1]) == ["5.png"], "there is no such filter"
    (tmp_path / "5.png").unlink()
    assert len(assert_as_pillow(brood, tmp_path, (3, height, width))) == 5


@pytest.mark.parametrize("options", [{}, {"transparency": (0, 0, 0)}])
def test_a_png_with_a_wrong_bit_fails(brood, tmp_path, options):
    whole = encoded(picture(6, 6), "png", **options)
    places = range(whole.index(b"IDAT") + 4, whole.index(b"IEND") - 4)
    for place in places:
        (tmp_path / f"{place}.png").write_bytes(
            whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]
        )
    images, failures = brood.files(tmp_path, 3, 6, 6)
    assert (list(images), len(failures)) == ([], len(places))


def test_avif_gives_nearly_pillows_pixels(brood, tmp_path):
    options = {"quality": 90, "subsampling": "4:4:4", "speed": 10}
    for mode in ("L", "RGB", "RGBA"):
        picture(40, 48, mode).save(tmp_path / f"{mode}.avif", **options)
    for tag in STORED:
        picture(40, 48).save(tmp_path / f"{tag}.avif", exif=exif(tag), **options)
    (tmp_path / "cut.avif").write_bytes((tmp_path / "RGB.avif").read_bytes()[:-200])
    images, failures = brood.files(tmp_path, 3, 20, 24)
    assert list(failures) == ["cut.avif"]
    errors = {n: np.abs(images[n] - load_image(tmp_path / n, 3, 20, 24).astype(int)).max() for n in images}
    assert {name: error for name, error in errors.items() if error > 2} == {}


@pytest.mark.parametrize("bits", [8, 10])
def test_heic_gives_nearly_the_picture_that_was_saved(brood, tmp_path, bits):
    source = tmp_path / ".source.png"
    picture(64, 96).save(source)
    # Pillow has no encoder for it.
    vips = ctypes.CDLL("libvips.so.42")
    vips.vips_init(b"test")
    vips.vips_image_new_from_file.restype = ctypes.c_void_p
    image = ctypes.c_void_p(vips.vips_image_new_from_file(bytes(source), None))
    if vips.vips_image_write_to_file(image, f"{tmp_path}/a.heic[Q=95,bitdepth={bits}]".encode(), None):
        pytest.skip("libvips cannot write HEIC here")
    (tmp_path / "cut.heic").write_bytes((tmp_path / "a.heic").read_bytes()[:-200])
    images, failures = brood.files(tmp_path, 3, 16, 24)
    assert "cut short" in failures["cut.heic"]
    assert np.abs(images["a.heic"] - load_image(source, 3, 16, 24).astype(int)).max() <= 4


@pytest.mark.parametrize("big_tiff", [False, True])
def test_a_tiffs_fourth_band_is_transparency_unless_the_file_says_otherwise(brood, tmp_path, big_tiff):
    bands = [np.asarray(picture(12, 10, "RGBA", seed)) for seed in range(2)]
    for name, pixels in zip("ab", bands, strict=True):
        (tmp_path / name).mkdir()
        Image.frombytes("RGBX", (10, 12), pixels.tobytes()).save(tmp_path / name / "0.tif", big_tiff=big_tiff)
    data = brood.data_set(tmp_path)
    assert_array_equal(data.training, np.array(bands)[..., :3])
    assert any("bands besides RGB" in line for line in data.audit["findings"])
    assert_as_pillow(brood, tmp_path / "a", (3, 12, 10))


def test_a_tiff_of_bands_that_are_not_colours_is_named(brood, tmp_path):
    alpha = struct.pack("<HHIH", 338, 3, 1, 2)
    whole = encoded(picture(8, 8, "LA"), "tiff")
    (tmp_path / "a.tif").write_bytes(whole.replace(alpha, alpha[:-2] + bytes(2)))
    assert "not colours" in brood.files(tmp_path, 1, 8, 8)[1]["a.tif"]


def test_a_jpeg_fails_where_pixels_are_lost_or_scans_are_endless(brood, tmp_path):
    whole = encoded(picture(90, 70), "jpeg")
    scan = whole.index(b"\xff\xda")
    (tmp_path / "padded.jpg").write_bytes(whole[:scan] + bytes(7) + whole[scan:] + b"trailer")
    (tmp_path / "holed.jpg").write_bytes(whole[: scan + 100] + whole[-100:])
    progressive = encoded(picture(90, 70), "jpeg", progressive=True)
    empty_scan = b"\xff\xda\0\x08\x01\x01\0\0\0\x10" + bytes(20)
    (tmp_path / "scans.jpg").write_bytes(progressive[:-2] + empty_scan * 100 + progressive[-2:])
    # Phones put a second picture or a film after the first.
    (tmp_path / "film.jpg").write_bytes(progressive + empty_scan * 100)
    picture(90, 70).save(tmp_path / "comment.jpg", progressive=True, comment=empty_scan * 100)
    images, failures = brood.files(tmp_path, 3, 90, 70)
    assert sorted(failures) == ["holed.jpg", "scans.jpg"]
    assert_array_equal(images["padded.jpg"], load_image(io.BytesIO(whole), 3, 90, 70))
    assert "damaged" in failures["holed.jpg"]
    assert "limit of 100 scans" in failures["scans.jpg"]


def test_exif_may_have_either_byte_order_or_be_damaged(brood, tmp_path):
    for name, order in {"II": "<", "MM": ">"}.items():
        tags = name.encode() + struct.pack(order + "HIHHHIHxxI", 42, 8, 1, ORIENTATION, 3, 1, 6, 0)
        for size in range(len(tags) + 1):
            picture(8, 16).save(tmp_path / f"{name}{size}.jpg", exif=b"Exif\0\0" + tags[:size])
    images, failures = brood.files(tmp_path, 3, 8, 8)
    assert failures == {}
    for name in ("II26.jpg", "MM26.jpg", "II0.jpg"):
        assert_array_equal(images[name], load_image(tmp_path / name, 3, 8, 8))
    assert not np.array_equal(images["II26.jpg"], images["II0.jpg"])


@pytest.mark.parametrize("channels", [1, 3])
def test_a_grey_image_and_its_rgb_twin_are_the_same(brood, tmp_path, channels):
    for mode in ("L", "LA", "RGB", "RGBA"):
        picture(50, 70, "L").convert(mode).save(tmp_path / f"{mode}.png")
    images, _ = brood.files(tmp_path, channels, 16, 16)
    for mode in ("LA", "RGB", "RGBA"):
        assert_array_equal(images[f"{mode}.png"], images["L.png"])


@pytest.mark.parametrize(("suffix", "tolerance"), [("png", 0), ("webp", 0), ("tif", 0), ("jpg", 4)])
def test_all_orientations_are_upright_in_training_and_in_prediction(brood, tmp_path, suffix, tolerance):
    upright = np.asarray(picture(40, 56))
    for name in "ab":
        (tmp_path / name).mkdir()
    for tag, store in STORED.items():
        options = {"quality": 100, "subsampling": 0} if suffix == "jpg" else {"lossless": True}
        Image.fromarray(store(upright)).save(tmp_path / "a" / f"{tag}.{suffix}", exif=exif(tag), **options)
    picture(40, 56, seed=1).save(tmp_path / "b" / "other.png")
    predicted, _ = brood.files(tmp_path / "a", 3, 40, 56)
    trained = brood.data_set(tmp_path).training[:8]
    assert_array_equal(trained.transpose(0, 3, 1, 2), list(predicted.values()))
    assert np.abs(trained - upright.astype(int)).max() <= tolerance


def test_a_large_turned_jpeg_gives_pillows_pixels(brood, tmp_path):
    for tag in STORED:
        picture(301, 459).save(tmp_path / f"{tag}.jpg", exif=exif(tag))
    assert len(assert_as_pillow(brood, tmp_path, (3, 24, 32))) == 8


def test_names_do_not_decide_the_decoder(brood, tmp_path):
    names = ["LOUD.JPG", "a png.jpg", "猫 1.jpeg", "no-extension", "photo.dat"]
    for name in names:
        (tmp_path / name).write_bytes(encoded(picture(9, 9), "png"))
    (tmp_path / "BMW.txt").write_text("BMW is a class of this data set")
    assert sorted(assert_as_pillow(brood, tmp_path, (3, 8, 8))) == sorted(names)


def test_documents_reach_no_decoder(brood, tmp_path):
    (tmp_path / "drawing.png").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>')
    (tmp_path / "page.jpg").write_bytes(encoded(picture(8, 8), "pdf"))
    picture(8, 8).save(tmp_path / "map.ppm")
    images, failures = brood.files(tmp_path, 3, 8, 8)
    assert not images
    assert len(failures) == 3
    assert all("is not a JPEG" in cause for cause in failures.values())


@pytest.mark.parametrize(
    "codec", ["jpeg", "jpeg with exif", "png", "png with exif", "webp", "gif", "bmp", "tiff"]
)
def test_a_file_cut_short_fails_alone(brood, tmp_path, codec):
    whole = encoded(picture(90, 70), codec.split()[0], **({"exif": exif(1)} if "exif" in codec else {}))
    sizes = [0, 1, 12, 20, 40, 100] + [len(whole) * tenths // 10 for tenths in range(2, 10)]
    for size in sizes:
        (tmp_path / f"{size}.jpg").write_bytes(whole[:size])
    (tmp_path / "whole.jpg").write_bytes(whole)
    images, failures = brood.files(tmp_path, 3, 32, 32)
    assert list(images) == ["whole.jpg"]
    assert len(failures) == len(sizes)
    assert failures["0.jpg"] == "it is empty"
    assert "cut short" in failures[f"{sizes[-1]}.jpg"]


def test_a_header_that_claims_billions_of_pixels_is_refused(brood, tmp_path):
    def png(height, width):
        data = encoded(picture(8, 8), "png")
        header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
        return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]

    jpeg, bmp = bytearray(encoded(picture(8, 8), "jpeg")), bytearray(encoded(picture(8, 8), "bmp"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 60_000, 60_000)
    struct.pack_into("<II", bmp, 18, 2**31 - 1, 2**31 - 1)
    files = {"a.png": png(99_000, 99_000), "b.png": png(15_000, 15_000), "c.png": png(100_001, 1)}
    for name, data in (files | {"a.jpg": jpeg, "a.bmp": bmp}).items():
        (tmp_path / name).write_bytes(data)
    _, failures = brood.files(tmp_path, 3, 8, 8)
    assert "cut short" in failures.pop("b.png")
    assert len(failures) == 4
    assert all("the limit is 250 million" in cause for cause in failures.values())


@pytest.fixture
def pets(tmp_path):
    top = tmp_path / "pets"
    for seed, (part, name) in enumerate(
        (p, n) for p in ("train", "test") for n in ("dög", "猫", "dög", "猫")
    ):
        (top / part / name).mkdir(parents=True, exist_ok=True)
        picture(12, 10, seed=seed).save(top / part / name / f"{seed}.png")
    (top / "train" / "猫" / "empty.png").touch()
    os.link(top / "train" / "猫" / "1.png", top / "train" / "猫" / "hard.png")
    (top / "train" / "猫" / "soft.png").symlink_to("3.png")
    (top / "train" / "fox").mkdir()
    return top


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
@pytest.mark.parametrize("wrapped", [False, True])
def test_an_archive_equals_its_folder(brood, pets, tmp_path, kind, wrapped):
    where = (tmp_path, "pets") if wrapped else (pets, ".")
    archive = shutil.make_archive(str(tmp_path / "archive"), kind, *where)
    if kind == "zip":
        with zipfile.ZipFile(archive, "a") as file:
            file.writestr("__MACOSX/pets/train/._1.png", "x")
    packed, plain = brood.data_set(archive), brood.data_set(pets)
    assert packed.classes == ["dög", "猫"]
    assert packed.audit == plain.audit
    assert packed.training_labels == [0, 0, 1, 1, 1, 1]
    assert_array_equal(packed.training, plain.training)
    assert_array_equal(packed.test, plain.test)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_damaged_archive_is_refused(brood, pets, tmp_path, kind):
    archive = Path(shutil.make_archive(str(tmp_path / "archive"), kind, pets))
    whole = archive.read_bytes()
    # In the last file's data for zip, and in the checksum for gzip.
    place = whole.rindex(b"PK\3\4") + 200 if kind == "zip" else len(whole) - 6
    for damaged in (whole[: len(whole) // 2], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]):
        archive.write_bytes(damaged)
        with pytest.raises(Refusal, match=f"{archive.name}.*download it again"):
            brood.data_set(archive)


def test_a_tar_file_that_is_cut_between_two_entries_is_refused(brood, pets, tmp_path):
    archive = Path(shutil.make_archive(str(tmp_path / "archive"), "tar", pets))
    with tarfile.open(archive) as file:
        last = file.getmembers()[-1].offset
    archive.write_bytes(archive.read_bytes()[:last])
    with pytest.raises(Refusal, match="archive.tar: it is cut short"):
        brood.data_set(archive)


def test_an_archive_of_long_or_deep_names_is_refused(brood, tmp_path):
    # Each of an entry's folders has a path of its own.
    names = (f"{number}/" + ("a" * 4000 + "/") * 63 for number in range(40))
    long = gzip.compress(b"".join(tarfile.TarInfo(name).tobuf(tarfile.GNU_FORMAT) for name in names))
    deep = gzip.compress(tarfile.TarInfo("a/" * 65).tobuf())
    for contents, message in {long: "names take more than the limit", deep: "more than 64 deep"}.items():
        (tmp_path / "names.tgz").write_bytes(contents)
        with pytest.raises(Refusal, match=message):
            brood.data_set(tmp_path / "names.tgz")


@pytest.mark.parametrize("target", ["fox", "../../elsewhere"])
def test_a_link_to_a_folder_in_an_archive_is_refused_by_name(brood, pets, tmp_path, target):
    (pets / "train" / "wolf").symlink_to(target)
    with pytest.raises(Refusal, match="train/wolf: this is a link to a folder"):
        brood.data_set(shutil.make_archive(str(tmp_path / "archive"), "tar", pets))


def test_an_archive_of_millions_of_entries_is_refused(brood, tmp_path):
    (tmp_path / "many.tgz").write_bytes(gzip.compress(tarfile.TarInfo(".a").tobuf() * 10_000) * 201)
    with pytest.raises(Refusal, match="2 million entries"):
        brood.data_set(tmp_path / "many.tgz")


@pytest.mark.parametrize(
    ("dtype", "low", "high", "refused"),
    [
        (np.uint16, 0, 256, True),
        (np.uint16, 0, 4096, True),
        (np.uint16, 29_000, 30_000, True),
        (np.uint16, 0, 16_384, False),
        (np.uint8, 0, 2, False),
        (np.uint8, 120, 126, False),
    ],
)
def test_only_16_bit_files_are_refused_for_few_levels(brood, tmp_path, dtype, low, high, refused):
    images = np.random.default_rng(0).integers(low, high, (2, 8, 8), dtype=dtype)
    for name, image in zip("ab", images, strict=True):
        (tmp_path / name).mkdir()
        Image.fromarray(image).save(tmp_path / name / "0.png")
    if refused:
        with pytest.raises(Refusal, match="16-bit.*of 256 levels; scale"):
            brood.data_set(tmp_path)
    else:
        assert_array_equal(brood.data_set(tmp_path).training[..., 0], images >> 8 * (images.itemsize - 1))


@pytest.mark.parametrize(("name", "size"), [("cat/huge.png", 2**42), (".hidden", 2**42), ("bomb", 2**30 + 1)])
def test_an_archive_that_claims_far_more_than_its_size_is_refused(brood, tmp_path, name, size):
    entry = tarfile.TarInfo(name)
    entry.size = size
    (tmp_path / "huge.tar").write_bytes(entry.tobuf(tarfile.GNU_FORMAT) + bytes(10240))
    with pytest.raises(Refusal, match="more than the limit"):
        brood.data_set(tmp_path / "huge.tar")


def test_cifar_loads_as_it_is_downloaded(brood, tmp_path):
    records = np.random.default_rng(0).integers(0, 10, (6, 100, 3073), dtype=np.uint8)
    folder = tmp_path / "cifar-10-batches-bin"
    folder.mkdir()
    for name, batch in zip([f"data_batch_{n}" for n in range(1, 6)] + ["test_batch"], records, strict=True):
        batch.tofile(folder / f"{name}.bin")
    data = brood.data_set(
        shutil.make_archive(str(tmp_path / "cifar-10-binary"), "gztar", tmp_path, folder.name)
    )
    assert data.training_labels + data.test_labels == records[..., 0].ravel().tolist()
    images = records[..., 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
    assert_array_equal(np.concatenate([data.training, data.test]), images)

    for file in list(folder.iterdir()):
        file.rename(file.with_suffix(""))
    with pytest.raises(Refusal, match="binary version"):
        brood.data_set(shutil.make_archive(str(tmp_path / "renamed"), "gztar", tmp_path, folder.name))


def public_files(name):
    if "BROOD_TEST_FORMATS" not in os.environ:
        pytest.skip("BROOD_TEST_FORMATS does not name a folder that holds pngsuite/ and exif-orientation/")
    return Path(os.environ["BROOD_TEST_FORMATS"]) / name


def test_pngsuite(brood):
    folder = public_files("pngsuite")
    # Pillow misses a transparent colour that is given in other than 8 bits.
    keyed = ["tbbn0g04.png", "tbwn0g16.png"]
    images = assert_as_pillow(brood, folder, (3, 32, 32), keyed)
    assert len(images) == len(list(folder.glob("*.png"))) > 0
    assert all((images[name][:, 0, 0] == 255).all() for name in keyed)


@pytest.mark.parametrize(("scene", "height", "width"), [("Landscape", 40, 60), ("Portrait", 60, 40)])
def test_exif_orientation_examples(brood, scene, height, width):
    images = assert_as_pillow(brood, public_files("exif-orientation"), (3, height, width))
    for tag in range(9):
        # Each shows its own number, so they are alike and not equal.
        assert np.abs(images[f"{scene}_{tag}.jpg"] - images[f"{scene}_1.jpg"].astype(int)).mean() < 2
