"""Running a .tflite model on an image, with LiteRT."""

from pathlib import Path

import numpy as np

from gazewise.core.errors import needs_extra


class Network:
    """A model that takes one square RGB image of `side_px`, scaled from `black` to 1."""

    def __init__(self, path: Path, black: float = 0.0) -> None:
        with needs_extra("video"):
            from ai_edge_litert.interpreter import Interpreter

        self._model = Interpreter(model_content=path.read_bytes(), num_threads=1)
        self._model.allocate_tensors()
        (image,) = self._model.get_input_details()
        self._input, self.side_px, self._black = image["index"], int(image["shape"][1]), black
        self._outputs = [output["index"] for output in self._model.get_output_details()]

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        """Each of the model's outputs, flattened, for a (side_px, side_px, 3) image of bytes."""
        scaled = np.multiply(image[None], (1 - self._black) / 255, dtype=np.float32)
        scaled += self._black
        self._model.set_tensor(self._input, scaled)
        self._model.invoke()
        return [self._model.get_tensor(index).ravel() for index in self._outputs]
