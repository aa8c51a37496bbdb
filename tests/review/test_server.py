import shutil
import time

import polars as pl
import pytest

import gazewise
from gazewise.pipeline.demo import log_table
from gazewise.review import upkeep
from gazewise.review.session import Session
from gazewise.video.frames import open_video

make_app = pytest.importorskip("gazewise.review.server").make_app


@pytest.fixture(autouse=True)
def no_background_updates(monkeypatch):
    monkeypatch.setattr(upkeep, "PAUSE_S", 3600)


class Reviewer:
    def __init__(self, *arguments):
        self.session = Session(*arguments)
        self.client = make_app(self.session, "secret").test_client()

    def get(self, path, **values):
        return self.client.get(f"/secret/api/{path}", query_string={"drive": "p1"} | values)

    def post(self, path, **values):
        return self.client.post(f"/secret/api/{path}", json={"drive": "p1"} | values)

    def answer(self, zone, start_s, end_s, **values):
        return self.post("answer", zone=zone, start_s=start_s, end_s=end_s, **values)

    def finish(self):
        self.session.upkeep.finish(lambda *_: None)


def known(results):
    return pl.read_csv(results / "known.csv").rows() if (results / "known.csv").exists() else []


def away_s(results):
    return pl.read_csv(results / "study.csv")["off_road_s"].to_list()


def test_answers_are_saved_at_once_cut_into_earlier_ones_and_undone_in_turn(results):
    reviewer, files = Reviewer(results), [[]]
    assert reviewer.get("drive").json["figures"]["off_road_pct"] == pytest.approx(12.5)
    for look in (("road", 20, 24), ("other", 21, 22), (None, 23, 30)):
        view = reviewer.answer(*look).json
        files.append(known(results))
    assert files[-1] == [("p1", "road", 20, 21), ("p1", "other", 21, 22), ("p1", "road", 22, 23)]
    assert view["figures"]["off_road_pct"] == pytest.approx(100 * 5.5 / 60)
    for before in reversed(files[:-1]):
        view = reviewer.post("undo").json
        assert known(results) == before
    assert not view["can_undo"] and reviewer.post("undo").status_code == 400


def test_the_files_follow_when_the_review_ends_or_at_the_next_if_it_was_killed(results):
    Reviewer(results).answer("road", 20, 24)
    assert away_s(results) == [7.5, 7.5]
    reviewer = Reviewer(results / "p2")
    assert away_s(results) == [3.5, 7.5]
    assert reviewer.get("drive").status_code == 400
    reviewer.answer("road", 10, 11, drive="p2")
    reviewer.finish()
    assert away_s(results) == [3.5, 6.5]


def test_the_files_follow_in_a_pause(results, monkeypatch):
    monkeypatch.setattr(upkeep, "PAUSE_S", 0)
    reviewer = Reviewer(results)
    reviewer.answer("road", 20, 24)
    while (status := reviewer.get("study").json)["is_behind"] and not status["error"]:
        time.sleep(0.1)
    assert away_s(results) == [3.5, 7.5]


def test_the_page_shows_what_the_files_will_hold(tmp_path):
    for seed in (1, 2):
        log_table(gazewise.simulate_drive(2, 10, seed, case="sunglasses")).write_csv(tmp_path / f"p{seed}.csv")
    given = {"log": ["p1"], "zone": ["road"], "start_s": [0], "end_s": [0.5]}
    gazewise.analyze_study(tmp_path, results := tmp_path / "out", "suv", known=given, report=False)
    reviewer = Reviewer(results)
    view = reviewer.get("drive").json
    for _ in range(3):
        question = view["questions"][0]
        view = reviewer.answer("rear_mirror", question["start_s"], question["end_s"]).json
    reviewer.finish()
    assert pl.read_csv(results / "p1" / "glances.csv")["zone", "start_s", "end_s"].to_dicts() == view["glances"]
    assert pl.read_csv(results / "p1" / "frames.csv")["known"][:5].all()


@pytest.mark.parametrize("look", [("phone", 1, 2), ("road", 70, 71), ("road", 2, 1), ("road", "nan", 1), (3, 1, 2)])
def test_an_answer_that_makes_no_sense_is_refused(results, look):
    reply = Reviewer(results).answer(*look)
    assert reply.status_code == 400 and reply.json["error"] and not known(results)


def test_other_hosts_origins_and_files_are_refused(results):
    client, look = Reviewer(results).client, {"drive": "p1", "zone": "road", "start_s": 1, "end_s": 2}
    assert "default-src 'none'" in client.get("/secret/").headers["Content-Security-Policy"]
    for headers in ({"Host": "other.invalid"}, {"Origin": "http://other.invalid"}, {"Origin": "http://localhost:1"}):
        assert client.post("/secret/api/answer", json=look, headers=headers).status_code in (400, 403)
        assert client.get("/secret/api/study", headers=headers).status_code in (400, 403)
    assert client.post("/secret/api/answer", data=look).status_code == 415
    for path in ("/", "/api/study", "/guess/api/study", "/secret/static/../server.py", "/secret/study.csv"):
        assert client.get(path).status_code == 404
    assert client.get("/secret/api/drive?drive=../logs").status_code == 400
    assert not known(results)


def test_results_that_cannot_be_repeated_are_refused_and_left_alone(results):
    with pytest.raises(gazewise.InputError, match="no record of a run"):
        Session(results.parent / "logs")
    (results.parent / "logs" / "p2.csv").rename(results.parent / "p2.csv")
    with pytest.raises(gazewise.InputError, match=r"p2\.csv is no longer there"):
        Session(results)
    assert away_s(results) == [7.5, 7.5] and (results / "p2" / "summary.json").exists()
    gazewise.analyze_study(results.parent / "logs", results, gazewise.read_cabin("suv"), method="fixed", report=False)
    with pytest.raises(gazewise.InputError, match="Python object as its cabin"):
        Session(results)


def test_a_clip_shows_the_time_asked_for(results, video, tmp_path):
    shutil.copy(video, tmp_path)
    (tmp_path / "videos.csv").write_text("log,video,offset_s\np1,camera.mkv,5\np7,missing.mp4,0\n")
    reviewer = Reviewer(results, tmp_path / "videos.csv")
    reply = reviewer.get("clip", start_s=25, end_s=27)
    (tmp_path / "clip.mp4").write_bytes(reply.data)
    seconds = [round(frame.image.mean() / 8) for frame in open_video(tmp_path / "clip.mp4")]
    assert (seconds, float(reply.headers["Clip-Start-S"])) == ([20] * 20 + [21] * 20, 25)
    assert float(reviewer.get("clip", start_s=4, end_s=6).headers["Clip-Start-S"]) == 5
    for values in ({"start_s": 50, "end_s": 52}, {"start_s": 25, "end_s": 27, "drive": "p2"}):
        assert reviewer.get("clip", **values).status_code == 204


def test_a_video_that_cannot_be_the_drives_is_refused(results, video):
    with pytest.raises(gazewise.InputError, match="there are 2 drives"):
        Session(results, video)
    with pytest.raises(gazewise.InputError, match="shows nothing of its drive"):
        Session(results / "p1", video, 100)
