import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def scene(
    source: Annotated[Path, Argument(help="A heads file (.npz), a video, or a folder of frames.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")],
    tracks: Annotated[Path | None, Option(metavar="FILE", help="The video's MOTChallenge tracks.")] = None,
    boxes: Annotated[
        str | None, Option(metavar="bodies|heads", help="What the tracks follow. Default: by shape.")
    ] = None,
    detector: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="With no tracks: 'background', or a detector's hub name or folder. Default: facebook/detr-resnet-50.",
        ),
    ] = None,
    rate_hz: Annotated[float | None, Option(help="Frames a second, for a folder of frames.")] = None,
    site: Annotated[Path | None, Option(metavar="FILE", help="TOML: areas, field of view, surveyed points.")] = None,
    method: Annotated[str | None, Option(metavar="network|poster", help="Default: network.")] = None,
    model: Annotated[Path | None, Option(metavar="FILE", help="Apply this model.npz instead of learning.")] = None,
    no_pose: Annotated[
        bool, Option("--no-pose", help="Do without the pretrained pose model and its download.")
    ] = False,
    arrows: Annotated[bool, Option("--arrows", help="Also write the video with direction arrows.")] = False,
    no_blur: Annotated[bool, Option("--no-blur", help="Leave people recognisable in that video.")] = False,
    no_report: Annotated[bool, Option("--no-report", help="Leave out report.html.")] = False,
) -> None:
    """Learn from a fixed camera where pedestrians look."""
    from gazewise.cli.progress import progress_bar
    from gazewise.cli.tables import print_table
    from gazewise.core.errors import InputError
    from gazewise.scene.analyze import analyze_scene

    if no_blur and not arrows:
        raise InputError("--no-blur is for the video that --arrows writes; add that")
    with progress_bar() as progress:
        result = analyze_scene(
            source,
            output,
            tracks=tracks,
            boxes=boxes,
            detector=detector,
            rate_hz=rate_hz,
            site=site,
            method=method,
            model=model,
            pose=not no_pose,
            arrows=("sharp" if no_blur else "blurred") if arrows else None,
            report=not no_report,
            progress=progress,
        )
    print(
        "{crops:,} heads in {tracks:,} tracks, {walkers:,} of them walkers. "
        "Median spread: {median_spread_deg:.0f} deg.".format(**result.summary)
    )
    if result.areas is not None and result.finding:
        print_table(result.areas.select("area", "people_near", "people_looked", "total_s", "chance_s", "times_chance"))
        print(result.finding.sentence)
    for warning in result.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    print(f"Results are in {output}")
