"""One scene, from footage to directions."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gazewise.core.errors import InputError, about, needs_extra
from gazewise.core.progress import Progress, silent
from gazewise.files.output import claimed, refuse_overwriting
from gazewise.files.tables import Source
from gazewise.scene.coverage import check_agreement
from gazewise.scene.footage.detectors import DEFAULT_DETECTOR
from gazewise.scene.formats.heads import read_heads
from gazewise.scene.formats.models import read_scene_model
from gazewise.scene.formats.sites import read_site
from gazewise.scene.formats.tracks import read_tracks, write_tracks
from gazewise.scene.heads import Heads
from gazewise.scene.methods import DEFAULT_METHOD, estimate_directions, learn_scene, load_method
from gazewise.scene.model import SceneModel
from gazewise.scene.results import MODEL_FILE, SCENE_FILES, SceneResult, check_folder, discard_scene, writing_scene
from gazewise.scene.site import Site
from gazewise.scene.tracks import Tracks
from gazewise.video.frames import Video, open_video

if TYPE_CHECKING:
    from gazewise.scene.footage.read import Footage

TRACKS_FILE = "detected_tracks.txt"
ARROWS = ("blurred", "sharp")
BOXES = {None: None, "bodies": False, "heads": True}


def analyze_scene(
    source: str | Path | Heads,
    output: str | Path | None = None,
    *,
    tracks: Source | Tracks | None = None,
    boxes: str | None = None,
    detector: str | None = None,
    rate_hz: float | None = None,
    site: str | Path | Site | None = None,
    method: str | None = None,
    model: str | Path | SceneModel | None = None,
    pose: bool = True,
    arrows: str | None = None,
    report: bool = True,
    progress: Progress = silent,
) -> SceneResult:
    """Find the direction of every head that a fixed camera sees, learning from its footage alone.

    Args:
        source: A video, a folder of frames, a heads file or `Heads`.
        output: A folder for the results. Without one, nothing is written.
        tracks: The people in a video, as a MOTChallenge file or a table. Without them, people are detected.
        boxes: Whether the tracks' boxes are `bodies` or `heads`. By default their shape tells.
        detector: Another detector than the default: a model's name or folder, or `background`.
        rate_hz: The frame rate, for a folder of frames.
        site: A TOML file with the ground and the areas that people may look at.
        method: `poster`, to compare the default with it.
        pose: Whether the default method also learns from a pretrained pose model, which is fetched on first use.
        model: A model that was learned from this camera, or its file. The scene is then not learned again.
        arrows: `blurred` or `sharp`, to write a video with an arrow on each head.
        report: Whether to write `report.html`.
        progress: Called as each stage goes on.

    Returns:
        The direction of each crop, the looks at each area, and the model.

    Examples:
        >>> heads = gazewise.simulate_crowd(people=20).heads
        >>> result = gazewise.analyze_scene(heads, method="poster")
        >>> len(result.directions) == len(heads)
        True
    """
    folder = None if output is None else Path(output)
    is_video = not isinstance(source, Heads) and Path(source).suffix.lower() != ".npz"
    _check_options(is_video, folder, tracks=tracks, boxes=boxes, detector=detector, rate_hz=rate_hz, arrows=arrows)
    if folder:
        check_folder(folder)
        written = [*SCENE_FILES, *([MODEL_FILE] if model is None else [])]
        inputs = [Path(given) for given in (source, tracks, site, model) if isinstance(given, str | Path)]
        refuse_overwriting(inputs, [folder / name for name in written])
    site = read_site(site) if isinstance(site, str | Path) else site or Site()
    model = read_scene_model(model) if isinstance(model, str | Path) else model
    if model and method not in (None, model.method):
        raise InputError(f"the model was learned by the method '{model.method}', not '{method}'; leave the method out")
    method = model.method if model else method or DEFAULT_METHOD
    use_pose = load_method(method).USES_POSE and pose  # a missing extra is told before any long work

    with claimed(folder) if folder else nullcontext():
        if folder and (isinstance(source, Heads) or Path(source).exists()):
            discard_scene(folder)
        footage = None
        if isinstance(source, Heads) or not is_video:
            heads = source if isinstance(source, Heads) else read_heads(source)
            _check_site_for_heads(site, heads)
        else:
            video = open_video(source, rate_hz)
            with needs_extra("video"):
                from gazewise.scene.footage.read import read_footage

            tracks = _find_tracks(video, tracks, BOXES[boxes], detector, folder, progress)
            footage = read_footage(video, tracks, site, model, use_pose, progress)
            heads = footage.heads
        ground = footage.ground if footage else None
        outlines = site.place_areas(ground)

        name = "Heads" if isinstance(source, Heads) else Path(source).name
        if model is None:
            with about(name):
                model = replace(learn_scene(heads, method, progress=progress), ground=ground)
            if folder:
                model.save(folder / MODEL_FILE)
        estimate = estimate_directions(model, heads, progress)
        notes = (*(footage.notes if footage else ()), *check_agreement(heads, estimate.appearance_deg))
        result = SceneResult(heads, model, estimate, outlines, notes)
        if folder:
            _save(result, folder, name if report else None, footage, arrows, progress)
    return result


def _check_options(is_video: bool, folder: Path | None, **options: object) -> None:
    given = {name: value for name, value in options.items() if value is not None}
    if given and not is_video:
        raise InputError(f"{' and '.join(given)} can only be given with a video, not with heads")
    if {"tracks", "detector"} <= set(given):
        raise InputError("give tracks or a detector, not both")
    if "boxes" in given and "tracks" not in given:
        raise InputError("boxes describes a tracks file; give one, or leave boxes out")
    for name, choices in (("boxes", ("bodies", "heads")), ("arrows", ARROWS)):
        if given.get(name, choices[0]) not in choices:
            raise InputError(f"{name} must be {' or '.join(choices)}, not '{given[name]}'")
    if "arrows" in given and not folder:
        raise InputError("a video with arrows needs an output folder")


def _check_site_for_heads(site: Site, heads: Heads) -> None:
    if site.fov_deg or site.survey_px is not None:
        raise InputError("heads already have velocities on the ground; remove fov_deg and points from the site")
    if site.areas and heads.ground_m is None:
        raise InputError("areas need people's places; add ground_m to the heads, or start from a video")


def _find_tracks(
    video: Video, given: Source, of_heads: bool | None, detector: str | None, folder: Path | None, progress: Progress
) -> Tracks:
    if given is not None:
        return given if isinstance(given, Tracks) else read_tracks(given, of_heads)
    from gazewise.scene.footage.tracking import track_people

    tracks = track_people(video, detector or DEFAULT_DETECTOR, progress)
    if folder:
        write_tracks(tracks, folder / TRACKS_FILE)  # at once: detection is the slowest step, and need not be repeated
    return tracks


def _save(
    result: SceneResult,
    folder: Path,
    title: str | None,
    footage: "Footage | None",
    arrows: str | None,
    progress: Progress,
) -> None:
    with writing_scene(result, folder, title):
        if footage and arrows:
            from gazewise.scene.footage.arrows import write_arrows

            write_arrows(folder / "directions.mp4", footage, result.estimate, arrows == "blurred", progress)
