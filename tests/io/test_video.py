"""Clips give each stored frame once, upright and in order."""

from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile
import tifffile
from PIL import Image

from scenestats.errors import InputError
from scenestats.io.audio import read_sound
from scenestats.io.discovery import find_clips, list_clip_files
from scenestats.io.video import iter_frames, read_frame_rate, read_video

ROWS, COLUMNS = np.mgrid[:48, :64]
FRAMES = np.array(
    [128 + 127 * np.sin(COLUMNS / 5 + t) * ROWS / 47 for t in range(30)], dtype=np.uint8
)


def write_video(
    path, codec="libx264", pixel_format="yuv420p", times=None, configure_stream=None, options=None
):
    quality = {"crf": "4"} if codec.startswith("lib") else {"b": "4M"}
    with path.open("wb") as file, av.open(file, "w", options=options) as container:
        stream = container.add_stream(codec, rate=25, options=quality)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = 64, 48, pixel_format
        if configure_stream:
            configure_stream(stream)
        for time, levels in zip(times or range(len(FRAMES)), FRAMES, strict=True):
            frame = av.VideoFrame.from_ndarray(np.dstack([levels] * 3), format="rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def assert_frames(video, expected):
    assert video.dtype == np.float32 and video.shape == expected.shape
    assert np.abs(video * 255 - expected).mean(axis=(1, 2)).max() < 1.5


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format"),
    [
        ("12:30 %d {é}.mp4", "libx264", "yuv420p"),
        ("ten-bit.MOV", "libx264", "yuv420p10le"),
        ("full-range.avi", "mjpeg", "yuvj420p"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("grey.mkv", "ffv1", "gray"),
        ("rgb.mkv", "ffv1", "bgr0"),
        ("a.ts", "libx264", "yuv420p"),
    ],
)
def test_every_codec_decodes_to_the_same_frames(tmp_path, name, codec, pixel_format):
    path = write_video(tmp_path / name, codec, pixel_format)
    assert_frames(read_video(path), FRAMES)
    assert read_frame_rate(path) == pytest.approx(25)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_variable_frame_rate_yields_each_frame_once(tmp_path, name):
    times = np.cumsum(np.resize([1, 1, 9, 2], len(FRAMES))).tolist()
    assert_frames(read_video(write_video(tmp_path / name, times=times)), FRAMES)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarter_turns", range(4))
def test_display_matrix_is_applied(tmp_path, quarter_turns, mirrored):
    path = write_video(
        tmp_path / "a.mp4",
        configure_stream=lambda s: s.set_display_rotation(90 * quarter_turns, hflip=mirrored),
    )
    expected = np.rot90(FRAMES, quarter_turns, axes=(1, 2))  # anticlockwise, as the tag counts
    assert_frames(read_video(path), expected[..., ::-1] if mirrored else expected)


def test_pixels_are_made_square(tmp_path):
    def set_aspect_ratio(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    assert read_video(write_video(tmp_path / "a.mp4", configure_stream=set_aspect_ratio)).shape == (
        30,
        48,
        96,
    )


@pytest.mark.parametrize("kept_fraction", [0, 0.01, 0.6, "15 whole packets"])
@pytest.mark.parametrize("name", ["a.mp4", "streamable.mp4", "a.mkv", "a.avi"])
def test_truncated_video_error_names_the_file(tmp_path, name, kept_fraction):
    options = {"movflags": "faststart"} if name == "streamable.mp4" else None
    path = write_video(tmp_path / name, options=options)
    with av.open(path) as container:
        ends = [packet.pos + packet.size for packet in container.demux() if packet.size]
    size = ends[14] if isinstance(kept_fraction, str) else int(kept_fraction * ends[-1])
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(InputError, match=name):
        read_video(path)


@pytest.mark.parametrize("thumbnail", ["a.npy", "z.npy"])
def test_single_image_next_to_stacks_is_skipped(tmp_path, thumbnail):
    np.save(tmp_path / thumbnail, np.eye(9))
    for name in "bc":
        np.save(tmp_path / name, np.ones((7, 9, 9)))
    assert [path.stem for path in find_clips(tmp_path)] == ["b", "c"]


def test_frames_are_sorted_numerically(tmp_path):
    for number in range(1, 121):
        Image.new("L", (6, 4), number).save(tmp_path / f"{number}.png")
    (tmp_path / "._1.png").write_text("x")
    np.testing.assert_allclose(read_video(tmp_path)[:, 0, 0] * 255, range(1, 121), rtol=1e-6)
    assert read_frame_rate(tmp_path) is None
    Image.new("L", (4, 6)).save(tmp_path / "121.png")
    with pytest.raises(InputError, match=r"121\.png is 4×6"):
        read_video(tmp_path)


def test_directory_with_every_clip_type(tmp_path, caplog):
    for directory in ("frames", "stacks"):
        (tmp_path / directory).mkdir()
    for number, frame in enumerate(FRAMES):
        tifffile.imwrite(tmp_path / "frames" / f"{number}.tif", frame)
    np.save(tmp_path / "stacks" / "a.npy", FRAMES)
    tifffile.imwrite(tmp_path / "stacks" / "b.tif", FRAMES)
    write_video(tmp_path / "a.mp4")
    Image.fromarray(FRAMES[0]).save(tmp_path / "cover.jpg")
    clips = find_clips(tmp_path)
    assert clips == [tmp_path / n for n in ("a.mp4", "frames", "stacks/a.npy", "stacks/b.tif")]
    assert "cover.jpg" in caplog.text
    assert [len(list_clip_files(clip)) for clip in clips] == [1, 30, 1, 1]
    for clip in [*clips, FRAMES]:
        assert_frames(np.stack(list(iter_frames(clip))), FRAMES)
    with pytest.raises(InputError, match="4 clips"):
        read_video(tmp_path)


def test_short_clip_error_names_the_file(tmp_path):
    with pytest.raises(InputError, match=r"a\.mp4 has 30 of the 31"):
        list(iter_frames(write_video(tmp_path / "a.mp4"), min_frames=31))


def test_sound_is_mixed_to_one_channel(tmp_path):
    tone = np.sin(np.arange(800) / 5)
    soundfile.write(tmp_path / "a.wav", np.c_[0.8 * tone, 0.2 * tone], 8000)
    samples, rate = read_sound(tmp_path / "a.wav")
    assert rate == 8000
    np.testing.assert_allclose(samples, 0.5 * tone, atol=1e-4)
    with pytest.raises(InputError, match="no video track"):
        read_video(tmp_path / "a.wav")


def write_yuv_frame(path, colorspace, color_range, luma, blue, red):
    planes = np.stack([np.full((48, 64), value, np.uint8) for value in (luma, blue, red)])
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=25, options={"qp": "0"})
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = 64, 48, "yuv444p"
        context.colorspace, context.color_range = colorspace, color_range
        frame = av.VideoFrame.from_ndarray(planes, "yuv444p")
        frame.colorspace, frame.color_range = colorspace, color_range
        container.mux([*stream.encode(frame), *stream.encode()])
    return path


# AVColorSpace, then the weights of red and blue in luma
MATRICES = [
    (1, 0.2126, 0.0722),
    (4, 0.3, 0.11),
    (6, 0.299, 0.114),
    (7, 0.212, 0.087),
    (9, 0.2627, 0.0593),
]


@pytest.mark.parametrize(
    ("color_range", "black", "spans"), [(1, 16, (219, 224)), (2, 0, (255, 255))]
)
@pytest.mark.parametrize(("colorspace", "red_weight", "blue_weight"), MATRICES)
def test_luma_and_rgb_follow_the_color_matrix(
    tmp_path, colorspace, red_weight, blue_weight, color_range, black, spans
):
    path = write_yuv_frame(tmp_path / "a.mp4", colorspace, color_range, 120, 90, 170)
    luma = (120 - black) / spans[0]
    np.testing.assert_allclose(read_video(path), luma, atol=0.003)
    red = luma + 2 * (1 - red_weight) * (170 - 128) / spans[1]
    blue = luma + 2 * (1 - blue_weight) * (90 - 128) / spans[1]
    green = (luma - red_weight * red - blue_weight * blue) / (1 - red_weight - blue_weight)
    np.testing.assert_allclose(
        read_video(path, color=True)[0, 9, 9], [red, green, blue], atol=0.006
    )


@pytest.mark.parametrize("luma", [0, 8, 247, 255])
def test_full_range_video_is_not_clipped(tmp_path, luma):
    path = write_yuv_frame(tmp_path / "a.mp4", 1, 2, luma, 128, 128)
    np.testing.assert_allclose(read_video(path), luma / 255, atol=0.004)


CONTAINER_CODECS = {
    "a.mp4": "libx264",
    "a.mkv": "libx264",
    "a.webm": "libvpx-vp9",
    "a.avi": "mpeg4",
    "a.wmv": "wmv2",
    "a.flv": "libx264",
}


@pytest.mark.parametrize(
    ("name", "codec"), [*CONTAINER_CODECS.items(), ("a.ts", "libx264"), ("a.mpg", "mpeg2video")]
)
def test_concatenated_streams_are_read_completely(tmp_path, name, codec):
    path = write_video(tmp_path / name, codec)
    frames = read_video(path)
    assert len(frames) == len(FRAMES)
    path.write_bytes(path.read_bytes() * 3)
    np.testing.assert_array_equal(read_video(path), np.concatenate([frames] * 3))


@pytest.mark.parametrize(("name", "codec"), [*CONTAINER_CODECS.items(), ("a.ivf", "libvpx-vp9")])
def test_missing_last_frame_is_detected(tmp_path, name, codec):
    options = {"movflags": "faststart"} if name == "a.mp4" else None
    path = write_video(tmp_path / name, codec, options=options)
    with av.open(path) as container:
        last_offset = max(packet.pos for packet in container.demux() if packet.size)
    path.write_bytes(path.read_bytes()[:last_offset])
    with pytest.raises(InputError, match=f"{name}.*truncated"):
        read_video(path)


def test_transport_stream_with_missing_packets_is_rejected(tmp_path):
    path = write_video(tmp_path / "a.ts")
    with av.open(path) as container:
        offset = max(container.demux(), key=lambda packet: packet.size).pos
    data = path.read_bytes()
    path.write_bytes(data[: offset + 5 * 188] + data[offset + 6 * 188 :])
    with pytest.raises(InputError, match=r"a\.ts"):
        read_video(path)


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", {"movflags": "frag_keyframe+empty_moov"}), ("a.mkv", {"live": "1"})],
)
def test_streamed_containers_are_accepted(tmp_path, name, options):
    assert_frames(read_video(write_video(tmp_path / name, options=options)), FRAMES)


def test_vendor_trailer_is_ignored(tmp_path):
    path = write_video(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes() + b"camera settings follow the last box")
    assert_frames(read_video(path), FRAMES)


def test_video_after_an_audio_stream(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as container:
        audio, video = (
            container.add_stream("pcm_s16le", rate=8000),
            container.add_stream("ffv1", rate=25),
        )
        context = video.codec_context
        context.width, context.height, context.pix_fmt = 64, 48, "gray"
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 32000), np.int16), "s16", "stereo")
        silence.sample_rate, silence.pts = 8000, 0
        container.mux([*audio.encode(silence), *audio.encode()])
        for levels in FRAMES:
            container.mux(video.encode(av.VideoFrame.from_ndarray(levels, "gray")))
        container.mux(video.encode())
    assert_frames(read_video(tmp_path / "a.mkv"), FRAMES)
    with pytest.raises(InputError, match=r"a\.mkv is greyscale"):
        read_video(tmp_path / "a.mkv", color=True)


@pytest.mark.parametrize("pixel_format", ["bgra", "yuva444p"])
def test_transparent_video_pixels_are_masked(tmp_path, pixel_format):
    alpha = np.uint8(255 * (COLUMNS < 40))
    with av.open(tmp_path / "a.mkv", "w") as container:
        stream = container.add_stream("ffv1", rate=25)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = 64, 48, pixel_format
        frame = av.VideoFrame.from_ndarray(np.dstack([*[FRAMES[0]] * 3, alpha]), "rgba")
        container.mux([*stream.encode(frame), *stream.encode()])
    (actual,) = iter_frames(tmp_path / "a.mkv", mask_transparent=True)
    np.testing.assert_allclose(actual, np.where(alpha, FRAMES[0] / 255, np.nan), atol=0.006)
