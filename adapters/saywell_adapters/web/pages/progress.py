"""Progress, and the history of readings and finished lessons."""

from flask import Blueprint, Response, abort, render_template

from saywell.rendering.images import render_progress_chart
from saywell_adapters.web.cookie_host import CookieHost
from saywell_adapters.web.pages.exercises import render_exercise
from saywell_adapters.web.practice import ID_CONVERTER, make_png_response

_HISTORY_PAGE_SIZE = 30
_LISTED_RUN_COUNT = 10


def add_routes(blueprint: Blueprint, host: CookieHost) -> None:
    coach = host.coach

    @blueprint.get("/progress", endpoint="progress")
    def show_progress() -> str:
        learner = host.get_or_create_learner()
        return render_template(
            "progress.html",
            learner=learner,
            progress=coach.get_progress(learner.id),
            runs=coach.store.lesson_runs.list_finished(learner.id, _LISTED_RUN_COUNT),
        )

    @blueprint.get("/progress.png", endpoint="chart")
    def get_progress_chart() -> Response:
        days = coach.get_progress(host.get_learner_id() or abort(404)).days
        return make_png_response(render_progress_chart([(day.date, day.score) for day in days], {}))

    @blueprint.get(f"/runs/<{ID_CONVERTER}:run_id>", endpoint="run")
    def show_finished_run(run_id: int) -> str:
        run = coach.store.lesson_runs.get(run_id)
        if not run or not run.finished or run.learner != host.get_learner_id():
            abort(404)
        return render_exercise(coach, coach.store.exercises.list_steps(run.id)[-1])

    @blueprint.get("/history", endpoint="history", defaults={"before_id": None})
    @blueprint.get(f"/history/before/<{ID_CONVERTER}:before_id>", endpoint="history")
    def show_history(before_id: int | None) -> str:
        learner = host.get_or_create_learner()
        attempts = coach.list_history(learner.id, before_id, _HISTORY_PAGE_SIZE + 1)
        has_more = len(attempts) > _HISTORY_PAGE_SIZE
        return render_template(
            "history.html", learner=learner, attempts=attempts[:_HISTORY_PAGE_SIZE], has_more=has_more
        )

    @blueprint.get(f"/history/<{ID_CONVERTER}:attempt_id>", endpoint="reading")
    def show_reading(attempt_id: int) -> str:
        attempt = host.get_attempt(attempt_id)
        return render_template("reading.html", attempt=attempt, learner=coach.get_learner(attempt.learner))
