"""The page's server. It answers this computer alone, at an address with a secret in it."""

import logging
import secrets
from collections.abc import Callable
from typing import Any

import waitress
from flask import Blueprint, Flask, Response, abort, request
from pydantic import BaseModel, FiniteFloat, ValidationError

from gazewise.core.errors import InputError
from gazewise.review.drive import DriveReview
from gazewise.review.footage import cut_clip
from gazewise.review.questions import Span
from gazewise.review.session import Session
from gazewise.review.views import drive_view, moment_view, study_view

HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "media-src blob:; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Named(BaseModel):
    drive: str


class _Stretch(_Named):
    start_s: FiniteFloat
    end_s: FiniteFloat

    @property
    def span(self) -> Span:
        return Span(self.start_s, self.end_s)


class _Answer(_Stretch):
    zone: str | None  # none forgets the answers in that time


def open_server(session: Session, port: int = 0) -> tuple[Any, str]:
    """A server that listens, and the page's address. Its `run` returns at Ctrl-C."""
    secret = secrets.token_urlsafe(16)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server: Any = waitress.create_server(make_app(session, secret), host=HOST, port=port, threads=6)
    except OSError as error:
        raise InputError(f"port {port} cannot be used ({error.strerror}); choose another, or leave it out") from None
    return server, f"http://{HOST}:{server.effective_port}/{secret}/"


def make_app(session: Session, secret: str) -> Flask:
    app = Flask(__name__, static_url_path=f"/{secret}/static")
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=10_000)
    app.add_url_rule(f"/{secret}/", "page", lambda: app.send_static_file("review.html"))
    app.register_blueprint(_api(session), url_prefix=f"/{secret}/api")

    @app.before_request
    def refuse_other_origins() -> None:
        if request.origin not in (None, f"http://{request.host}"):
            abort(403)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    for kind, status in ((InputError, 400), (ValidationError, 400), (OSError, 500)):
        app.register_error_handler(kind, _telling(status))
    return app


def _telling(status: int) -> Callable[[Exception], tuple[dict[str, str], int]]:
    return lambda error: ({"error": str(error)}, status)


def _api(session: Session) -> Blueprint:
    api = Blueprint("api", __name__)

    def changed(name: str, change: Callable[[DriveReview], Span | None]) -> dict[str, Any]:
        with session.lock:
            span = change(drive := session.drive(name))
            session.upkeep.changed()
            return drive_view(session, drive) | {"undone": span and span._asdict()}

    @api.get("/study")
    def study() -> dict[str, Any]:
        return study_view(session)

    @api.get("/drive")
    def drive() -> dict[str, Any]:
        with session.lock:
            return drive_view(session, session.drive(request.args["drive"]))

    @api.get("/moment")
    def moment() -> dict[str, Any]:
        asked = _Stretch.model_validate(request.args.to_dict())
        with session.lock:
            return moment_view(session.drive(asked.drive).result(), asked.span)

    @api.get("/clip")
    def clip() -> Response:
        asked = _Stretch.model_validate(request.args.to_dict())
        if not (footage := session.footage.get(asked.drive)) or not (cut := cut_clip(footage, *asked.span)):
            return Response(status=204)
        return Response(cut[0], mimetype="video/mp4", headers={"Clip-Start-S": repr(cut[1])})

    @api.post("/answer")
    def answer() -> dict[str, Any]:
        given = _Answer.model_validate(request.json)
        return changed(given.drive, lambda drive: drive.answer(given.span, given.zone))

    @api.post("/undo")
    def undo() -> dict[str, Any]:
        return changed(_Named.model_validate(request.json).drive, DriveReview.undo)

    @api.post("/skip")
    def skip() -> dict[str, Any]:
        given = _Stretch.model_validate(request.json)
        with session.lock:
            (drive := session.drive(given.drive)).skip(given.span)
            return drive_view(session, drive)

    return api
