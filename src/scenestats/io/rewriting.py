"""Apply a function to every image of a file, and write the results as a file of the same form."""

import math
from collections.abc import Iterator

from scenestats.errors import InputError
from scenestats.io.codecs import npy, tiff, tiff_rewriting
from scenestats.io.decoding import DECODERS, identify_format
from scenestats.io.encoding import check_output_format, encode_image, get_output_format
from scenestats.io.files import PathLike, check_output, open_input, write_atomically
from scenestats.io.pixels import ImageTransform, StoredImage

_STACK_ENCODERS = {".tif": tiff.encode_stack, ".tiff": tiff.encode_stack, ".npy": npy.encode_stack}


class FileRewriter:
    """A checked pair of an input file and an output file. Memory holds one plane at a time.

    The constructor decodes the input, and raises ``InputError`` if it is damaged or if the output
    format would destroy its data. ``image_count`` is the number of calls that ``write`` makes.
    """

    def __init__(self, input_path: PathLike, output_path: PathLike) -> None:
        self.output_path = check_output(output_path, [input_path])
        get_output_format(self.output_path)
        with open_input(input_path, "an image") as self.input_path:
            self._input_format = identify_format(self.input_path)
        self._stack_encoder = _STACK_ENCODERS.get(self.output_path.suffix.lower())
        self._is_tiff_copy = (
            self._input_format == "tiff" and self._stack_encoder is tiff.encode_stack
        )
        self.image_count = self._check_images()

    def iter_images(self) -> Iterator[StoredImage]:
        """Yield every plane of the input, and each TIFF extra sample that is not alpha."""
        decoders = DECODERS | {"tiff": tiff.decode_all_samples}
        with open_input(self.input_path, "an image"):
            yield from decoders[self._input_format](self.input_path)

    def write(self, transform: ImageTransform) -> None:
        """Write ``transform(image)`` for each image. It must keep the shape and dtype."""
        images = map(transform, self.iter_images())
        if self._stack_encoder is None:
            encode_image(self.output_path, next(images))
            return
        with write_atomically(self.output_path) as path:
            if self._is_tiff_copy:
                tiff_rewriting.rewrite(self.input_path, path, transform, name=self.output_path.name)
            elif self._input_format == "npy" and self._stack_encoder is npy.encode_stack:
                npy.encode_like(path, images, npy.read_array(self.input_path))
            else:
                self._stack_encoder(path, images, self._get_stack_shape())

    def _check_images(self) -> int:
        image_count, layouts = 0, set()
        for image in self.iter_images():
            image_count += 1
            if image_count > 1 and self._stack_encoder is None:
                raise InputError(
                    f"{self.output_path} cannot hold the several images or channels of "
                    f"{self.input_path}; write .tif or .npy"
                )
            layouts.add((image.pixels.shape, image.pixels.dtype))
            if len(layouts) > 1 and not self._is_tiff_copy:
                raise InputError(
                    f"{self.output_path} cannot hold the images of {self.input_path}, which differ "
                    "in shape or dtype; convert the input to TIFF, and write .tif"
                )
            check_output_format(self.output_path, image)
        if not image_count:
            raise InputError(f"{self.input_path} holds no image; replace or remove it")
        return image_count

    def _get_stack_shape(self) -> tuple[int, ...]:
        shape = tiff.read_stack_shape(self.input_path) if self._input_format == "tiff" else ()
        return shape if math.prod(shape) == self.image_count else (self.image_count,)
