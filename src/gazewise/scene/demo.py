"""A small simulated crowd, learned and scored."""

from importlib.util import find_spec
from pathlib import Path

from gazewise.core.progress import Progress, silent
from gazewise.files.exports import write_table
from gazewise.files.output import atomic
from gazewise.scene.analyze import analyze_scene
from gazewise.scene.formats.tracks import write_tracks
from gazewise.scene.score import score_directions
from gazewise.scene.simulator.crowd import SIGN_M, simulate_crowd
from gazewise.scene.simulator.film import film_crowd

PEOPLE, FILMED_PEOPLE = 100, 16


def demo_scene(folder: Path, progress: Progress = silent) -> dict[str, float]:
    """Write a heads file, its truth, a site and, with the video extra, a short film. Results go to folder/crowd."""
    crowd = simulate_crowd(PEOPLE)
    crowd.heads.save(folder / "crowd.npz")
    write_table(crowd.truth, folder / "crowd.truth.csv")
    with atomic(folder / "site.toml") as scratch:
        scratch.write_text(f"[areas.sign]\nfloor_m = {SIGN_M.tolist()}\n")
    if find_spec("av") and find_spec("cv2"):
        filmed = simulate_crowd(FILMED_PEOPLE, seed=1)
        film_crowd(filmed, folder / "square.mp4")
        write_tracks(filmed.tracks, folder / "square.tracks.txt")
    method = "network" if find_spec("torch") else "poster"
    result = analyze_scene(
        folder / "crowd.npz", folder / "crowd", site=folder / "site.toml", method=method, progress=progress
    )
    return score_directions(result.directions, crowd.truth)
