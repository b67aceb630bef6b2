import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mcviz import InputError, Run
from mcviz.files import instances, pictures
from mcviz.plots import compose

DARK = np.zeros((16, 40), bool)
DARK[:8, :24] = DARK[8:, 32:] = True
ONES = np.ones((3, 4))


def grey(dark=20, light=230, dtype=np.uint8):
    return Image.fromarray(np.where(DARK, dark, light).astype(dtype))


def on_nothing(shade):
    return Image.merge("LA", (grey(shade, shade), grey(255 - shade, shade)))


def spins(path, longest=256):
    return pictures.spins(pictures.check(pictures.read(str(path))), longest)


@pytest.mark.parametrize(
    ("name", "image"),
    [
        *((f"a.{suffix}", grey()) for suffix in ("png", "jpg", "gif", "bmp", "tiff", "webp", "pgm")),
        *(("a.tiff", grey().convert(mode)) for mode in ("RGB", "RGBA", "CMYK", "P", "LA", "I", "F", "YCbCr")),
        ("a.tiff", grey().convert("RGB").convert("LAB")),
        ("a.png", grey(0, 255).convert("1")),
        ("dim.png", grey(5, 40)),
        ("deep.png", grey(3000, 60000, np.uint16)),
        ("real.tiff", grey(0.1, 0.8, np.float32)),
        ("black.png", on_nothing(0)),
        ("white.png", on_nothing(255).convert("RGBA")),
    ],
)
def test_a_picture_gives_the_same_spins_however_it_is_saved(tmp_path, name, image):
    image.save(tmp_path / name)
    assert ((spins(tmp_path / name) > 0) == DARK).all()


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
@pytest.mark.parametrize(("orientation", "turn"), [(6, Image.Transpose.ROTATE_90), (8, Image.Transpose.ROTATE_270)])
def test_a_photograph_is_turned_upright(tmp_path, name, orientation, turn):
    exif = Image.Exif()
    exif[0x0112] = orientation
    grey().transpose(turn).save(tmp_path / name, exif=exif)
    assert ((spins(tmp_path / name) > 0) == DARK).all()


@pytest.mark.parametrize(("size", "shape"), [((3000, 2), (1, 256)), ((1, 1), (1, 1)), ((300, 1200), (256, 64))])
def test_a_picture_of_any_shape_is_shrunk_and_restored(tmp_path, size, shape):
    Image.new("L", size, 0).save(tmp_path / "a.png")
    run = Run("annealing", picture=tmp_path / "a.png", noise=0.05, boundary="periodic")
    run.advance(2000)
    assert run.snapshot().picture.best.shape == shape
    assert run.result()["error_rate"].value < 0.02


def test_pictures_past_the_limit_or_missing_are_refused(tmp_path):
    Image.new("1", (10_000, 9_000)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="at most 80,000,000 pixels"):
        spins(tmp_path / "a.png")
    with pytest.raises(InputError, match="No such file"):
        spins(tmp_path / "b.png")


def instance(path):
    return instances.check(instances.read(str(path)))


def test_an_instance_is_the_same_however_it_is_saved(tmp_path):
    right = np.arange(12).reshape(3, 4)
    np.savez(tmp_path / "a.npz", right=right.astype(float), down=ONES, field=0 * ONES)
    np.savez_compressed(tmp_path / "b.npz", Right=np.asfortranarray(right, ">i2"), DOWN=ONES > 0, note="mine")
    assert instance(tmp_path / "a.npz") == instance(tmp_path / "b.npz")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"arr_0": ONES}, "no array named right; it has 'arr_0'"),
        ({"right": ONES, "down": ONES.T}, r"down in a.npz has shape \(4, 3\)"),
        ({"right": ONES[0], "down": ONES[0]}, "rows and columns"),
        ({"right": ONES[:0], "down": ONES[:0]}, "rows and columns"),
        ({"right": np.ones((1025, 1024), bool), "down": ONES}, "1,048,576"),
        ({"right": ONES, "down": ONES, "h": ONES}, "rename it to field"),
        ({"right": ONES, "Right": ONES, "down": ONES}, "letter case"),
        ({"right": ONES, "down": ONES * 1j}, "real numbers"),
        ({"right": ONES, "down": ONES.astype(object)}, "pickled"),
        (
            {"right": ONES, "down": ONES, "field": np.where(np.eye(3, 4, 2), np.nan, 0)},
            r"field\[0, 2\] in a.npz is nan",
        ),
        ({"right": ONES, "down": ONES, "field": 1e12 * np.eye(3, 4)}, "drown"),
    ],
)
def test_a_bad_instance_is_refused_with_its_cause(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=message):
        instance(tmp_path / "a.npz")


def test_an_archive_too_large_is_refused_before_it_is_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("right.npy", bytes(129 << 20))
    with pytest.raises(InputError, match="too large"):
        instance(tmp_path / "a.npz")


@given(st.booleans(), st.floats(0, 1), st.binary(max_size=4), st.booleans())
def test_a_damaged_file_is_read_or_gets_one_line(tmp_path_factory, is_picture, where, junk, cut):
    whole = io.BytesIO()
    grey().save(whole, "PNG") if is_picture else np.savez(whole, right=ONES, down=ONES)
    data, path = whole.getvalue(), tmp_path_factory.getbasetemp() / "damaged"
    at = int(where * len(data))
    path.write_bytes(data[:at] + junk + (b"" if cut else data[at + len(junk) :]))
    try:
        outcome = spins(path).shape if is_picture else instance(path)["right"].shape
    except InputError as error:
        outcome = len(str(error).splitlines())
    assert outcome in (1, DARK.shape, ONES.shape)


def test_a_picture_that_is_already_noisy_gets_no_more_noise_and_no_error_rate(tmp_path):
    clean = np.hypot(*np.indices((64, 64)) - 32) < 20
    noisy = clean ^ (np.random.default_rng(0).random(clean.shape) < 0.15)
    Image.fromarray(~noisy).save(tmp_path / "noisy.png")
    run = Run("annealing", picture=tmp_path / "noisy.png")
    run.advance(4000)
    assert ((run.snapshot().picture.problem.noisy > 0) == noisy).all()
    best = run.snapshot().picture.best > 0
    assert (best != clean).mean() < 0.015
    assert "error_rate" not in run.result()
    assert run.result()["changed"].value == (best != noisy).mean()
    given, restored = compose.sheet(compose.full_view(run.snapshot()), compose.MAIN).plots
    assert (given.title, restored.title.split()[-1]) == ("Your picture", "changed")
    assert "error_rate" in run.restarted(noise=0.1).result()
    assert run.restarted(picture=None).params.noise == 0.15
