"""What counts as a video's content, and getting the chosen frames back from the file."""

import pickle

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from repsel_nb import datasets, select, video
from tests.test_video import noise, plain, write_video

pytestmark = pytest.mark.filterwarnings("error")

BULLETS = ["Rivers flood valleys", "Markets trade copper", "Yes", "Bees find clover", "Slide 1"]


def slide(lines):
    image = Image.new("L", (320, 240), "white")
    ImageDraw.Draw(image).text((20, 20), "\n".join(lines), font=ImageFont.load_default(18))
    return np.asarray(image)


@pytest.fixture(scope="module")
def decks():
    photographs = video.read_pictures(datasets.load_clip(), [10, 50, 100, 160, 220])
    return {
        "bullets": [slide(BULLETS[:count]) for count in range(1, 6)],
        "photographs": [np.asarray(p.convert("L").resize((320, 240))) for p in photographs],
    }


def slide_show(path, slides, length=40, codec="libx264", **encoding):
    images = np.repeat(slides, length, axis=0)
    return write_video(path, images, codec=codec, encoding={"g": "15"} | encoding)


@pytest.mark.parametrize("encoding", [{}, {"crf": "33"}, {"codec": "mpeg4"}], ids=str)
@pytest.mark.parametrize("deck", ["bullets", "photographs"])
@pytest.mark.parametrize("count", [5, 1])
def test_each_slide_gets_one_frame(tmp_path, decks, count, deck, encoding):
    path = slide_show(tmp_path / "a.mp4", decks[deck][-count:], **encoding)
    table = video.summarize(path).to_frame()
    assert (table["frame"] // 40).tolist() == list(range(count))
    assert table["stands for"].tolist() == [40] * count


def test_noise_earns_no_frame_at_any_penalty_unless_it_is_asked_for(tmp_path, decks):
    path = slide_show(tmp_path / "a.mp4", decks["photographs"])
    summary = video.summarize(path, lam=1e-3)
    assert (summary.positions // 40).tolist() == [0, 1, 2, 3, 4]
    distances = video.frame_distances(video.read_frames(path).images, noise=32)
    np.testing.assert_array_equal(distances, summary.dissimilarities)
    assert select(distances, k=5).objective == 0
    assert len(video.summarize(path, lam=1e-3, noise=0).positions) > 10


def test_a_brief_slide_comes_before_the_noise_of_a_long_one(tmp_path, decks):
    photograph = decks["photographs"][0]
    marked = photograph.copy()
    marked[100:110, 100:110] = 0 if photograph[105, 105] > 128 else 255
    path = slide_show(tmp_path / "a.mp4", [photograph, marked], length=[150, 3], crf="33")
    assert (video.summarize(path, k=2).positions >= 150).tolist() == [False, True]
    assert video.summarize(path, k=2, noise=0).positions.max() < 150


@pytest.mark.parametrize(
    "slides",
    [
        [slide([*BULLETS[:4], f"Slide {number}"]) for number in (1, 2, 3)],
        [slide(BULLETS) // 2 + shade for shade in (0, 10, 20)],
        [slide(BULLETS[:count]) // 8 for count in (2, 4, 5)],
    ],
    ids=["one digit", "a shade", "dim"],
)
def test_a_faint_change_is_content(tmp_path, slides):
    summary = video.summarize(slide_show(tmp_path / "a.mp4", slides))
    assert (summary.positions // 40).tolist() == [0, 1, 2]


def test_a_fade_between_slides_gets_no_frame(tmp_path, decks):
    first, second = decks["photographs"][:2]
    fade = [(first + share * (second - 1.0 * first)).astype(np.uint8) for share in (0.3, 0.5, 0.7)]
    path = slide_show(tmp_path / "a.mp4", [first, *fade, second], length=[150, 1, 1, 1, 150])
    assert video.summarize(path).selection.sizes.min() >= 150


def test_a_still_is_shown_by_a_clean_frame():
    images = np.repeat(noise(1) // 2 + 50, 9, axis=0)
    images[:2] += noise(2) // 64
    assert select(video.frame_distances(images, noise=32), k=1).representatives[0] >= 2


def test_a_photograph_is_one_frame(tmp_path, decks):
    Image.fromarray(decks["photographs"][0]).save(tmp_path / "a.png")
    (picture,) = video.summarize(tmp_path / "a.png").pictures()
    np.testing.assert_array_equal(picture.convert("L"), decks["photographs"][0])


def test_moving_footage_keeps_its_euclidean_distances():
    summary = video.summarize(datasets.load_clip(), k=1)
    np.testing.assert_array_equal(summary.dissimilarities, video.frame_distances(summary.frames))


def test_bad_noise_is_named():
    with pytest.raises(ValueError, match="noise must be"):
        video.summarize(datasets.load_clip(), noise=-1)
    with pytest.raises(ValueError, match=r"80 × 100 pixels.*\(16, 16\)"):
        video.frame_distances(np.array(plain([0, 1])), noise=32)


@pytest.mark.parametrize(
    ("name", "codec", "seeks"),
    [
        ("a.mp4", "libx264", True),
        ("a.mkv", "libx264", True),
        ("a.webm", "libvpx", True),
        ("a.avi", "libx264", False),
        ("a.ts", "libx264", False),
        ("a.h264", "libx264", False),
    ],
)
def test_pictures_are_the_files_frames_of_those_numbers(tmp_path, monkeypatch, name, codec, seeks):
    monkeypatch.setattr(video, "DEFAULT_FRAMES", 20)
    colours = np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8)
    images = [np.roll(colours, shift, axis=1) for shift in range(60)]
    path = write_video(tmp_path / name, images, codec=codec, rate=25, encoding={"g": "15"})
    with av.open(str(path)) as container:
        every = np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])

    summary = pickle.loads(pickle.dumps(video.summarize(path, k=4)))
    numbers = summary.to_frame()["frame"]
    assert numbers.tolist() == (4 * summary.positions).tolist()
    np.testing.assert_array_equal(video.read_pictures(path, [59, 0, 59]), every[[59, 0, 59]])
    if seeks:  # An hour of video is not decoded again.
        monkeypatch.delattr(video, "decode")
    np.testing.assert_array_equal(summary.pictures(), every[numbers], strict=True)


def test_pictures_are_upright_and_in_their_colours(tmp_path):
    stored = np.zeros((32, 64, 3), np.uint8)
    stored[:, :32, 0] = stored[:, 32:, 2] = 200
    path = write_video(tmp_path / "a.mp4", [stored] * 2, codec="libx264", rotation=-90)
    (picture,) = video.summarize(path).pictures()
    assert picture.size == (32, 64)
    np.testing.assert_allclose(np.asarray(picture)[[8, 56], 16], [[200, 0, 0], [0, 0, 200]], atol=5)


def test_numbers_count_frames_whatever_their_times(tmp_path):
    path = write_video(tmp_path / "a.mkv", plain(range(0, 250, 50)), stamps=[50, 51, 52, 90, 91])
    assert pickle.loads(pickle.dumps(video.read_frames(path, rate=1))).numbers.tolist() == [0, 3]
    pictures = video.summarize(path, rate=1).pictures()
    assert [picture.getpixel((0, 0)) for picture in pictures] == [(0, 0, 0), (150, 150, 150)]


def test_pictures_outlast_a_change_of_folder_but_not_of_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    summary = video.summarize(write_video("a.mkv", noise(3)), k=3)
    monkeypatch.chdir(tmp_path.parent)
    assert len(summary.pictures()) == 3
    write_video(tmp_path / "a.mkv", noise(3)[::-1])
    with pytest.raises(ValueError, match=r"a\.mkv has changed"):
        summary.pictures()


@pytest.mark.parametrize(
    ("numbers", "message"), [([3], "no frame 3: its last is 2"), ([-1], "not -1"), ([0.5], "whole")]
)
def test_a_frame_that_is_not_there_is_named(tmp_path, numbers, message):
    with pytest.raises(ValueError, match=message):
        video.read_pictures(write_video(tmp_path / "a.mkv", noise(3)), numbers)


@pytest.mark.parametrize("call", [video.summarize, video.read_frames])
def test_an_open_video_is_refused_with_advice_that_works(tmp_path, call):
    with open(write_video(tmp_path / "a.mkv", noise(3)), "rb") as file:
        with pytest.raises(TypeError, match=r"open file's \.name"):
            call(file)
        assert call(file.name).numbers.tolist() == [0, 1, 2]
