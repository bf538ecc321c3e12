"""The explorer's page, and the questions that only it asks."""

from pathlib import Path

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from xstatic.pkg import leaflet

from graphrec.service.explorer import about, lists, paths, places, users
from graphrec.service.settings import Settings

_PAGE = Path(__file__).parent.with_name("page")

questions = APIRouter(prefix="/explorer", include_in_schema=False)
for _part in (about, users, lists, places, paths):
    questions.include_router(_part.questions)


def add_page(app: FastAPI, settings: Settings) -> None:
    """The page holds no data, so it needs no token."""
    policy = f"default-src 'self'; img-src 'self' data: {settings.tiles_origin}; base-uri 'none'"

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html", headers={"Content-Security-Policy": policy})

    app.mount("/static/leaflet", StaticFiles(directory=leaflet.BASE_DIR))
    app.mount("/static/page", StaticFiles(directory=_PAGE))
