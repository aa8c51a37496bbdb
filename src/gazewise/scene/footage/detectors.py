"""Finding people in a frame: by a pretrained detector, or by what differs from the background."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gazewise.core.errors import InputError, needs_extra
from gazewise.video.frames import Video

BACKGROUND = "background"
DEFAULT_DETECTOR = "facebook/detr-resnet-50"  # Apache-2.0. Unlike the background, it sees people who stand still
PERSON_LABELS = {"person", "pedestrian"}
LEAST_SCORE = 0.5
SAME_PERSON_OVERLAP = 0.6  # intersection over union
WORKING_WIDTH_PX = 800  # larger frames are shrunk for subtraction
MEMORY_S = 60.0  # someone who stands for a tenth of this fades into the background
LEAST_HEIGHT_PX, ASPECTS, LEAST_FILL = 24, (1.4, 5.0), 0.3  # of a blob that may be one upright person


class Detector(NamedTuple):
    find: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # an image to (left, top, right, bottom), and scores
    rate_hz: float  # how often it is worth running


def load_detector(name: str, video: Video) -> Detector:
    """`background`, or a Transformers object detector by its name on the Hugging Face hub or by its folder."""
    return _subtractor(video) if name == BACKGROUND else _pretrained(name)


def _subtractor(video: Video) -> Detector:
    import cv2

    rate_hz, scale = min(10.0, video.rate_hz), min(1, WORKING_WIDTH_PX / video.width)
    model = cv2.createBackgroundSubtractorMOG2(round(MEMORY_S * rate_hz), 25)

    def find(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        mask = (model.apply(small) == 255).astype(np.uint8)  # shadows are 127
        cleaned = cv2.morphologyEx(cv2.medianBlur(mask, 3), cv2.MORPH_CLOSE, np.ones((11, 3), np.uint8))
        left, top, width, height, filled = cv2.connectedComponentsWithStats(cleaned)[2][1:].T
        is_upright = (height > ASPECTS[0] * width) & (height < ASPECTS[1] * width)
        is_person = is_upright & (height >= LEAST_HEIGHT_PX) & (filled > LEAST_FILL * width * height)
        return np.c_[left, top, left + width, top + height][is_person] / scale, np.ones(is_person.sum())

    return Detector(find, rate_hz)


def _pretrained(name: str) -> Detector:
    import cv2

    with needs_extra("detect"):
        import torch
        import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        model = transformers.AutoModelForObjectDetection.from_pretrained(
            name, trust_remote_code=False, use_safetensors=True
        )
    except ImportError as error:
        cause = str(error).strip().split(". ")[0]
        raise InputError(f'{cause}. In the gazewise folder, run: pip install ".[detect]"') from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"the detector '{name}' cannot be loaded ({str(error).strip().splitlines()[0]}). Give --detector a folder "
            f"or hub name of a Transformers object detector with safetensors weights, or '{BACKGROUND}'"
        ) from None
    people = [int(label) for label, text in model.config.id2label.items() if text.lower() in PERSON_LABELS]
    if not people:
        raise InputError(f"the detector '{name}' has no class called person; choose one that has")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model.to(device).eval()

    @torch.inference_mode()
    def find(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        outputs = model(**processor(images=image, return_tensors="pt").to(device))
        found = processor.post_process_object_detection(outputs, threshold=LEAST_SCORE, target_sizes=[image.shape[:2]])[
            0
        ]
        is_person = np.isin(found["labels"].cpu().numpy(), people)
        corners, scores = (found[part].cpu().numpy()[is_person] for part in ("boxes", "scores"))
        boxes = np.c_[corners[:, :2], corners[:, 2:] - corners[:, :2]]
        kept = np.array(cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), 0, SAME_PERSON_OVERLAP), int)
        return corners[kept], scores[kept]

    return Detector(find, rate_hz=10.0 if device == "cuda" else 3.0)
