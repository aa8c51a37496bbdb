import pytest

from gazewise.scene.simulator.film import film_crowd
from gazewise.video.frames import open_video


@pytest.fixture(scope="module")
def video(request, tmp_path_factory):
    """A film of the test module's CROWD."""
    path = tmp_path_factory.mktemp("film") / "square.mp4"
    film_crowd(request.module.CROWD, path)
    return open_video(path)
