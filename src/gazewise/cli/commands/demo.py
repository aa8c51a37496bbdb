from pathlib import Path
from typing import Annotated

from typer import Option


def demo(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for its files.")] = Path(
        "gazewise-demo"
    ),
    crowd: Annotated[bool, Option("--crowd", help="Also learn the head directions of a simulated crowd.")] = False,
) -> None:
    """Simulate a drive, analyse it, and compare the result with fixed zones."""
    from gazewise.cli.tables import print_figures, print_table
    from gazewise.pipeline.demo import MINUTES, run_demo

    print(f"Simulating {MINUTES} minutes of driving, seen by a tracker that nobody calibrated.", flush=True)
    result = run_demo(output)
    ours, centred, fixed = result.scores["accuracy_pct"]
    print(
        f"\ngazewise gave {ours:.1f}% of the frames the right zone. Fixed zones got {fixed:.1f}%,"
        f"\nand {centred:.1f}% when centred on the commonest direction.\n"
    )
    print_table(result.scores)
    print(f"\nThe eyes were truly off the road for {result.true_off_road_s:.1f} s.")
    print(f"Report: {result.report}\nTables: {result.report.parent}\nLog and truth: {output}", flush=True)
    if crowd:
        from gazewise.cli.progress import progress_bar
        from gazewise.scene.demo import demo_scene

        print("\nSimulating a crowd, and learning where its people look with no labels.\n", flush=True)
        with progress_bar() as progress:
            figures = demo_scene(output, progress)
        print_figures(figures)
        print(f"\nReport: {output / 'crowd' / 'report.html'}")
