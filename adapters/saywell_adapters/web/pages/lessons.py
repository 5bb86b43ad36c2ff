"""The list of topics, and each topic's guide and material."""

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from saywell.curriculum.lessons import LEVELS, TOPICS
from saywell.text.phones import VOWELS
from saywell_adapters.web.cookie_host import CookieHost
from saywell_adapters.web.pages.redirects import redirect_to_exercise
from saywell_adapters.web.practice import make_mp3_response


def add_routes(blueprint: Blueprint, host: CookieHost) -> None:
    coach, curriculum = host.coach, host.coach.curriculum

    @blueprint.get("/lessons", endpoint="lessons")
    def list_topics() -> str:
        learner = host.get_or_create_learner()
        progress, plan = coach.get_progress(learner.id), coach.get_plan(learner.id)
        return render_template("lessons.html", progress=progress, plan=plan, vowels=VOWELS, topics=TOPICS)

    @blueprint.route("/lessons/<topic>", methods=["GET", "POST"], endpoint="lesson")
    def handle_topic(topic: str) -> ResponseReturnValue:
        if topic not in (*curriculum.sounds, *TOPICS):
            abort(404)
        if request.method != "POST":
            return render_template("lesson.html", topic=topic, levels=LEVELS)
        learner, item_id = host.get_or_create_learner(), request.form.get("lesson")
        if item_id is None:
            return redirect_to_exercise(coach.start_practice(learner.id, topic))
        if item_id not in curriculum.lessons or curriculum.lessons[item_id].kind == "placement":
            abort(404)
        return redirect_to_exercise(coach.start_lesson(learner.id, item_id, topic))

    @blueprint.get("/lessons/<topic>.mp3", endpoint="example")
    def get_example_audio(topic: str) -> Response:
        guide, learner = curriculum.sounds.get(topic) or abort(404), host.find_learner()
        accent = learner.accent if learner else None
        return make_mp3_response(coach.model_audio.get_text_audio(guide.example, accent=accent, format="mp3"))
