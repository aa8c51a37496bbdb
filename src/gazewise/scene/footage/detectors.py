"""Finding people in a frame: by a pretrained detector, or by what differs from the background."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gazewise.core.errors import InputError, needs_extra
from gazewise.video.frames import Frame, Video

BACKGROUND = "background"
DEFAULT_DETECTOR = "facebook/detr-resnet-50"  # Apache-2.0. Unlike the background, it sees people who stand still
PERSON_LABELS = {"person", "pedestrian"}
LEAST_SCORE = 0.5
SAME_PERSON_OVERLAP = 0.6  # intersection over union
CPU_SIZE_PX = {"shortest_edge": 540, "longest_edge": 960}  # the most that a detector is shown without a GPU
WORKING_WIDTH_PX = 800  # larger frames are shrunk for subtraction
MEMORY_S = 60.0  # someone who stands for a tenth of this fades into the background
LEAST_HEIGHT_PX, ASPECTS, LEAST_FILL = 24, (1.4, 5.0), 0.3  # of a blob that may be one upright person

Found = tuple[Frame, np.ndarray, np.ndarray]  # with its boxes (left, top, width, height) and their scores


class Detector(NamedTuple):
    find: Callable[[Iterable[Frame]], Iterator[Found]]
    rate_hz: float  # how often it is worth running


def load_detector(name: str, video: Video) -> Detector:
    """`background`, or a Transformers object detector by its name on the Hugging Face hub or by its folder."""
    return _subtractor(video) if name == BACKGROUND else _pretrained(name)


def _subtractor(video: Video) -> Detector:
    import cv2

    rate_hz, scale = min(10.0, video.rate_hz), min(1, WORKING_WIDTH_PX / video.width)
    model = cv2.createBackgroundSubtractorMOG2(round(MEMORY_S * rate_hz), 25)

    def find(frame: Frame) -> Found:
        small = cv2.resize(frame.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        mask = (model.apply(small) == 255).astype(np.uint8)  # shadows are 127
        cleaned = cv2.morphologyEx(cv2.medianBlur(mask, 3), cv2.MORPH_CLOSE, np.ones((11, 3), np.uint8))
        left, top, width, height, filled = cv2.connectedComponentsWithStats(cleaned)[2][1:].T
        is_upright = (height > ASPECTS[0] * width) & (height < ASPECTS[1] * width)
        is_person = is_upright & (height >= LEAST_HEIGHT_PX) & (filled > LEAST_FILL * width * height)
        return frame, np.c_[left, top, width, height][is_person] / scale, np.ones(is_person.sum())

    return Detector(partial(map, find), rate_hz)


def _pretrained(name: str) -> Detector:
    import cv2

    with needs_extra("detect"):
        import PIL  # noqa: F401 - Transformers would miss it only later, and less clearly
        import torch
        import transformers

        from gazewise.scene.processors import best_device, in_parallel

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        model = _load_weights(name)
    except ImportError as error:
        cause = str(error).strip().split(". ")[0]
        raise InputError(f"the detector '{name}' needs another library: {cause}. Install that with pip") from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"the detector '{name}' cannot be loaded ({str(error).strip().splitlines()[0]}). Give --detector a folder "
            f"or hub name of a Transformers object detector with safetensors weights, or '{BACKGROUND}'"
        ) from None
    people = [int(label) for label, text in model.config.id2label.items() if text.lower() in PERSON_LABELS]
    if not people:
        raise InputError(f"the detector '{name}' has no class called person; choose one that has")
    device = best_device()
    model.to(device, memory_format=torch.channels_last).eval()
    if device.type == "cpu" and processor.size.get("shortest_edge", 0) > CPU_SIZE_PX["shortest_edge"]:
        processor.size = type(processor.size)(**CPU_SIZE_PX)

    @torch.inference_mode()
    def find(frame: Frame) -> Found:
        outputs = model(**processor(images=frame.image, return_tensors="pt").to(device))
        (found,) = processor.post_process_object_detection(outputs, LEAST_SCORE, [frame.image.shape[:2]])
        is_person = np.isin(found["labels"].cpu().numpy(), people)
        corners, scores = (found[part].cpu().numpy()[is_person] for part in ("boxes", "scores"))
        boxes = np.c_[corners[:, :2], corners[:, 2:] - corners[:, :2]]
        kept = np.array(cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), 0, SAME_PERSON_OVERLAP), int)
        return frame, boxes[kept], scores[kept]

    return Detector(partial(in_parallel, find), rate_hz=10.0 if device.type == "cuda" else 2.0)


def _load_weights(name: str) -> Any:
    """The default's backbone is published for timm, which brings torchvision. Transformers' own ResNet is the same."""
    import transformers

    options: dict[str, Any] = {"trust_remote_code": False, "use_safetensors": True}
    if name == DEFAULT_DETECTOR:
        settings = transformers.DetrConfig.get_config_dict(name)[0]
        backbone = transformers.AutoConfig.for_model("resnet", out_features=["stage4"])
        options |= {
            "config": transformers.DetrConfig(**settings, backbone_config=backbone),
            "key_mapping": _timm_names(),
        }
    model, loading = transformers.AutoModelForObjectDetection.from_pretrained(name, output_loading_info=True, **options)
    if missing := loading["missing_keys"]:  # they would be random
        raise ValueError(f"it has no weights for {min(missing)}")
    return model


def _timm_names() -> dict[str, str]:
    """Patterns from timm's names for a ResNet's layers to Transformers'."""
    names = {}
    for theirs, ours, part in (("conv", "convolution", 0), ("bn", "normalization", 1)):
        names[rf"\.model\.{theirs}1\."] = f".model.embedder.embedder.{ours}."
        for stage in range(4):
            block, our_block = rf"\.layer{stage + 1}\.(\d)\.", rf".encoder.stages.{stage}.layers.\1."
            names[rf"{block}downsample\.{part}\."] = f"{our_block}shortcut.{ours}."
            names |= {rf"{block}{theirs}{layer + 1}\.": f"{our_block}layer.{layer}.{ours}." for layer in range(3)}
    return names
