import itertools
import tracemalloc
from collections import Counter

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.registration import phase_cross_correlation

from scenestats.datasets.camera import simulate_camera
from scenestats.errors import InputError
from scenestats.io.video import iter_frames, read_video
from scenestats.preprocessing import shots
from scenestats.preprocessing.sequences import SamplingConfig, SequenceDataset


def create_pan(seed, frames=12, rows=48, columns=64):
    """A texture in 0..1 that translates one pixel a frame."""
    scene = np.random.default_rng(seed).standard_normal((rows, columns + frames))
    scene = (0.5 + 0.6 * ndimage.gaussian_filter(scene, 1.2)).clip(0.02, 0.98).astype(np.float32)
    return np.stack([scene[:, t : t + columns] for t in range(frames)])


def sample_sequences(source, n=2000, length=3, size=8, **options):
    sampling = SamplingConfig(n=n, length=length, size=size, n_held_out=200, **options)
    return SequenceDataset.from_clips(source, sampling, np.random.default_rng(0))


def is_translating(sequences):
    """Whether each sequence moves by one pixel from every frame to the next."""
    patches = sequences.reshape(*sequences.shape[:2], 8, 8)
    return np.abs(patches[:, 1:, :, :-1] - patches[:, :-1, :, 1:]).mean(axis=(2, 3)).max(1) < 0.3


def write_clip(path, frames, rate=25):
    _, rows, columns = frames.shape
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate, {"crf": "18"}, height=rows, width=columns)
        for frame in (255 * frames).round().astype(np.uint8):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        container.mux(stream.encode())
    return path


@given(st.lists(st.integers(3, 7), min_size=2, max_size=4), st.booleans())
def test_no_sequence_spans_a_cut_or_two_clips(lengths, joined):
    clips = [create_pan(seed, frames) for seed, frames in enumerate(lengths)]
    dataset = sample_sequences(np.concatenate(clips) if joined else clips, n=300)
    assert is_translating(dataset.train).all() and is_translating(dataset.held_out).all()


def test_a_flash_frame_is_a_shot_of_its_own():
    clip = create_pan(0)
    clip[6] = create_pan(1)[0]
    assert [i for i, (_, cut) in enumerate(shots.mark_cuts(clip)) if cut] == [0, 6, 7]


def test_real_cuts_are_found_and_fast_motion_is_no_cut(shared_data):
    clips = [shared_data / "davis" / name for name in ("libby", "goat", "blackswan", "dog")]
    frames = (f for c in clips for f in itertools.islice(iter_frames(c, downscale=4), 20))
    assert [i for i, (_, cut) in enumerate(shots.mark_cuts(frames)) if cut] == [0, 20, 40, 60]


def test_duplicate_frames_are_ignored():
    clip = create_pan(0)
    np.testing.assert_array_equal(
        sample_sequences(clip.repeat(3, axis=0)).train, sample_sequences(clip).train
    )


def test_compressed_duplicates_are_dropped_and_lower_the_frame_rate(tmp_path):
    once = write_clip(tmp_path / "once.mp4", create_pan(0, 20), rate=25)
    twice = write_clip(tmp_path / "twice.mp4", create_pan(0, 20).repeat(2, axis=0), rate=50)
    assert sample_sequences(once).frame_rate == 25
    assert sample_sequences(twice).frame_rate == pytest.approx(25, rel=0.1)
    assert len(list(shots.drop_duplicate_frames(read_video(twice), Counter()))) <= 22


def test_clips_of_unknown_or_unlike_rates_have_none(tmp_path):
    clips = [write_clip(tmp_path / f"{rate}.mp4", create_pan(rate), rate) for rate in (25, 60)]
    assert sample_sequences(clips).frame_rate is None
    assert sample_sequences(create_pan(0)).frame_rate is None


@pytest.mark.parametrize("bars", [[(0, 0), (14, 14), (0, 0)], [(0, 0), (2, 2), (4, 4)]])
def test_no_patch_touches_a_compressed_bar(tmp_path, bars):
    path = write_clip(tmp_path / "bars.mp4", np.pad(create_pan(0), bars))

    def get_darkest_row(dataset):
        return np.vstack([dataset.train, dataset.held_out]).reshape(-1, 8).max(axis=1).min()

    assert get_darkest_row(sample_sequences(path, standardised=True)) > 0.04
    assert get_darkest_row(sample_sequences(path, standardised=True, keep_flat=True)) < 0.04


@pytest.mark.parametrize("rows", [8, 40])
def test_held_out_sequences_share_no_pixel_with_the_rest(rows):
    clip = np.random.default_rng(0).permutation(70 * rows * 12).reshape(70, rows, 12) * 1.0
    dataset = sample_sequences(clip, standardised=True)
    assert not np.intersect1d(dataset.train, dataset.held_out).size


def test_samples_are_uniform_over_the_stream():
    clip = np.random.default_rng(0).random((20, 40, 12)) + np.arange(20)[:, None, None]
    times = sample_sequences(clip, n=9000, standardised=True).train[:, 0].mean(axis=1).astype(int)
    np.testing.assert_allclose(np.bincount(times), 500, atol=4 * 500**0.5)


def test_a_clip_ten_times_as_long_needs_no_more_memory(tmp_path):
    def measure_peak_memory(path):
        tracemalloc.start()
        sample_sequences(path)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    short, long = (write_clip(tmp_path / f"{n}.mp4", create_pan(0, n)) for n in (20, 200))
    sample_sequences(short)
    assert measure_peak_memory(long) < 1.1 * measure_peak_memory(short)


def test_large_frames_are_downscaled_by_default():
    assert [shots.choose_downscale(np.ones((2, n, 2000))) for n in (100, 480, 1080)] == [1, 4, 9]
    large = create_pan(0, 4, 240, 250)
    sampling = SamplingConfig(n=100, length=3, size=8)
    halved = SequenceDataset.from_clips(large, sampling, np.random.default_rng(0), downscale=2)
    downscaled = SequenceDataset.from_clips(large, sampling, np.random.default_rng(0))
    np.testing.assert_array_equal(downscaled.train, halved.train)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (create_pan(0, 2), "2 of the 3 frames"),
        (create_pan(0, 1).repeat(9, axis=0), "duplicate frames"),
        (np.zeros((9, 48, 64)), "flat regions"),
        (create_pan(0, rows=6), "8×8"),
        ([], "no valid sequences"),
    ],
)
def test_unusable_clips_are_refused(source, message):
    with pytest.raises(InputError, match=message):
        sample_sequences(source)


def test_a_clip_or_an_image_that_is_listed_twice_counts_once(tmp_path):
    path = write_clip(tmp_path / "clip.mp4", create_pan(0))
    assert list(shots.list_clips([tmp_path, path])) == [path]
    a, b = create_pan(0, 2)
    sampling = SamplingConfig(n=100, length=1, size=8)
    once, twice = (
        SequenceDataset.from_images(x, sampling, np.random.default_rng(0))
        for x in ([a, b], [a, a, b])
    )
    np.testing.assert_array_equal(once.train, twice.train)


def test_the_simulated_camera_pans_at_the_stated_speed():
    clip = simulate_camera(create_pan(0, 1, 200, 200)[0], 30, np.random.default_rng(0), speed=1.5)
    shifts = [phase_cross_correlation(*p, upsample_factor=20)[0] for p in itertools.pairwise(clip)]
    assert clip.shape == (30, 96, 128)
    assert np.sqrt(np.square(shifts).sum(axis=1).mean()) == pytest.approx(1.5, rel=0.15)
