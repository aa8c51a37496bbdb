import signal
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from gazewise.core.errors import needs_extra


def review(
    results: Annotated[Path, Argument(help="The folder that `gazewise drive` wrote, or one drive's folder in it.")],
    video: Annotated[
        Path | None, Option(metavar="FILE", help="The drive's video; or a table with log, video and offset_s.")
    ] = None,
    offset_s: Annotated[float, Option(metavar="S", help="The log's time at the video's first frame.")] = 0.0,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, show_default="any free one", help="The page's port.")
    ] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the page's address.")] = False,
) -> None:
    """Check and correct drives in your browser, by answering the few questions that matter most."""
    with needs_extra("review"):
        from gazewise.review.server import open_server
    from gazewise.cli.progress import progress_bar
    from gazewise.review.session import Session

    with progress_bar() as advance:
        session = Session(results, video, offset_s, advance)
    _tell(session.failures)
    server, address = open_server(session, port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        print(f"Open {address}\nEach answer is saved at once. Press Ctrl-C here when you are done.", flush=True)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()  # some browsers block
        server.run()
    with progress_bar() as advance:
        session.upkeep.finish(advance)
    _tell(session.failures)
    if session.failures:
        raise Exit(1)
    print(f"\nThe results in {results} agree with your answers.")


def _tell(failures: list[str]) -> None:
    for failure in failures:
        print(f"gazewise: {failure}", file=sys.stderr)
