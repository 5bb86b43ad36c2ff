"""The current exercise, and the forms that start, answer and leave one."""

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from saywell.coach import Coach
from saywell.curriculum.questions import list_questions, load_question_topics, load_questions
from saywell.errors import Rejection
from saywell.store import Exercise
from saywell_adapters.web.cookie_host import CookieHost
from saywell_adapters.web.pages.redirects import redirect_to_exercise
from saywell_adapters.web.practice import ID_CONVERTER


def render_exercise(coach: Coach, exercise: Exercise, **context: object) -> str:
    learner = coach.get_learner(exercise.learner)
    context |= {"exercise": exercise, "learner": learner}
    if exercise.kind == "summary":
        return render_template("summary.html", summary=coach.get_lesson_summary(exercise.run), **context)
    if exercise.kind == "report":
        report, plan = coach.get_placement_report(exercise.run), coach.get_plan(learner.id)
        return render_template("report.html", report=report, plan=plan, **context)
    attempts = coach.store.attempts.list_for_exercise(exercise.id)
    return render_template(
        "speak.html" if exercise.kind == "free" else "home.html",
        position=coach.get_lesson_position(exercise),
        latest_attempt_id=attempts[-1].id if attempts else None,
        **context,
    )


def add_routes(blueprint: Blueprint, host: CookieHost) -> None:
    coach = host.coach

    @blueprint.get("/", endpoint="home")
    def show_home() -> str:
        learner = host.get_or_create_learner()
        exercise = coach.get_current_exercise(learner.id)
        return render_exercise(
            coach, coach.start_practice(learner.id) if exercise.kind == "free" else exercise
        )

    @blueprint.post("/plan", endpoint="follow_plan")
    def follow_plan() -> ResponseReturnValue:
        return redirect_to_exercise(coach.start_practice(host.get_or_create_learner().id))

    @blueprint.post("/placement", endpoint="placement")
    def start_placement() -> ResponseReturnValue:
        return redirect_to_exercise(coach.start_placement(host.get_or_create_learner().id))

    @blueprint.post(f"/attempts/<{ID_CONVERTER}:attempt_id>/next", endpoint="move_on")
    def advance_from_attempt(attempt_id: int) -> ResponseReturnValue:
        if host.get_attempt(attempt_id).status == "pending":
            abort(404)
        return redirect_to_exercise(coach.advance_from_attempt(attempt_id))

    @blueprint.post(f"/items/<{ID_CONVERTER}:item>/skip", endpoint="skip")
    def skip_exercise(item: int) -> ResponseReturnValue:
        return redirect_to_exercise(coach.skip_exercise(host.get_exercise(item)))

    @blueprint.post(f"/items/<{ID_CONVERTER}:item>/answer", endpoint="answer")
    def answer_listening(item: int) -> ResponseReturnValue:
        exercise, choice_index = host.get_exercise(item), request.form.get("choice", -1, type=int)
        if exercise.kind != "listen" or not 0 <= choice_index < len(exercise.choices):
            abort(400)
        return redirect_to_exercise(
            coach.set_current_exercise(coach.answer_listening(exercise, choice_index))
        )

    @blueprint.route("/text", methods=["GET", "POST"], endpoint="own_text")
    def handle_custom_text() -> ResponseReturnValue:
        if request.method != "POST":
            return render_template("text.html")
        text = request.form["text"]
        try:
            return redirect_to_exercise(
                coach.start_custom_text(host.get_or_create_learner().id, text.strip())
            )
        except Rejection as rejection:
            return render_template("text.html", text=text, error_message=rejection.message), 422

    @blueprint.route("/speak", methods=["GET", "POST"], endpoint="speak")
    def handle_free_speech() -> ResponseReturnValue:
        learner = host.get_or_create_learner()
        if request.method == "POST":
            question = load_questions().get(request.form["question"]) or abort(404)
            return redirect_to_exercise(coach.start_free_speech(learner.id, question.id))
        exercise = coach.find_current_exercise(learner.id)
        if not exercise or exercise.kind != "free":
            exercise = coach.start_free_speech(learner.id)
        return render_exercise(
            coach, exercise, question_topics=load_question_topics(), questions=list_questions()
        )
