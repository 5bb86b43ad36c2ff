"""A learning platform on loopback, built on `lti1p3platform` with Moodle's or Canvas's checks added.

    lms = FakePlatform("moodle", authority).start()          # plain HTTP without a certificate authority
    lms.register_tool(invitation_url)                        # dynamic registration
    course = lms.add_course(tea=TEACHER, ana=STUDENT)        # roles are in `platform_library`
    page = lms.launch("tea", course, deep_linking=True)      # an `HtmlPage`
    lms.gradebook.get_score(link, "ana")

To inject faults, use `stop`, `start`, `score_delay_seconds`, `score_response_gate` and `score_error_response`.
"""

import itertools
import secrets
import tempfile
import threading
import time
from dataclasses import dataclass, field
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import flask
import jwt
import requests
from lti1p3platform.exceptions import LtiException, LtiServiceException
from lti1p3platform.response import generate_next_link

from tests.support.lti.gradebook import Gradebook, GradebookCell
from tests.support.lti.html_page import HtmlPage
from tests.support.lti.platform_library import (
    CLAIM_PREFIX,
    LINE_ITEM_SCOPE,
    RESULT_SCOPE,
    ROSTER_SCOPE,
    SCORE_SCOPE,
    SPEC_URL,
    TOOL_CONFIGURATION,
    CachedKeyRegistration,
    MessageLaunch,
    OidcLogin,
    PlatformConfig,
    ScoreService,
)
from tests.support.lti.wsgi_server import WsgiServer

_id_counter = itertools.count(1)

_COURSE_PAGE_TEMPLATE = """<!doctype html><meta name="viewport" content="width=device-width"><title>Course</title>
<body style="margin:0"><script>
addEventListener("message", ({data, source, origin}) => {
  if (data.subject === "org.imsglobal.lti.close") document.title = "Closed";
});
</script>
{% if has_storage %}<iframe name="post_message_forwarding" src="/storage" hidden></iframe>{% endif %}
<iframe name="tool" allow="{{ allow }}" style="border:0;width:100%;height:99vh"></iframe>
<script>onload = () => document.querySelector("[name=tool]").src = {{ src | tojson }}</script>"""

_STORAGE_PAGE = """<!doctype html><script>
const storedValues = window.storedValues = {};
addEventListener("message", ({data, source, origin}) => {
  const key = origin + data.key;
  if (data.subject === "lti.put_data") storedValues[key] = data.value;
  const response = {subject: data.subject + ".response", message_id: data.message_id, key: data.key};
  source.postMessage({...response, value: storedValues[key]}, origin);
});
</script>"""

_LAUNCH_FORM_TEMPLATE = """<!doctype html><form method="post" action="{{ action }}">
{% for name, value in fields.items() %}<input type="hidden" name="{{ name }}" value="{{ value }}">{% endfor %}
</form><script>document.forms[0].submit()</script>"""


@dataclass
class FakeCourse:
    id: str
    deployment: str
    #: Maps a user id to its roles claim.
    members: dict
    names: dict = field(default_factory=dict)
    #: The ids of the courses that this one was copied from, most recent first.
    history: list = field(default_factory=list)
    #: Maps a resource link id to its content item.
    links: dict = field(default_factory=dict)
    #: Maps a user id to its roles in the roster, where they differ from those in a launch.
    roster_roles: dict = field(default_factory=dict)
    #: Maps a resource link id to the user ids that it is hidden from.
    hidden_from: dict = field(default_factory=dict)
    #: Maps a resource link id to Canvas's lock date, in ISO 8601.
    lock_dates: dict = field(default_factory=dict)


@dataclass
class _LaunchRequest:
    """The arguments of `FakePlatform.build_login_url`."""

    user: str
    course: FakeCourse
    link: str | None
    deep_linking: bool
    review_user: str | None
    target_url: str
    storage: bool


class FakePlatform:
    def __init__(self, family="moodle", authority=None):
        self.family = family
        self.is_canvas = family == "canvas"
        self._server = WsgiServer("127.0.0.1", authority)
        self.url = self._server.url
        shared_issuers = {
            "canvas": "https://canvas.instructure.com",
            "BlackboardLearn": "https://blackboard.com",
        }
        self.issuer = shared_issuers.get(family, self.url)
        self.client_id = secrets.token_hex(8)
        self.registration = CachedKeyRegistration().set_iss(self.issuer).set_client_id(self.client_id)
        self.gradebook = Gradebook(family)
        self.courses = {}
        self.used_token_ids = set()
        #: The tool's registration request, and the scopes granted to it.
        self.tool_metadata = None
        self.scopes = set()
        #: The path of every request received.
        self.request_paths = []

        #: Replaces fields of the OpenID configuration.
        self.openid_overrides = {}
        #: Maps a resource link id to its line item id, which defaults to the link id.
        self.line_item_ids = {}
        #: Maps a user id to the values of substitution variables in their launches.
        self.variables_by_user = {}
        self.sends_names = True
        #: How far this platform's clock is ahead.
        self.clock_skew_seconds = 0
        #: The delay between storing a score and responding.
        self.score_delay_seconds = 0
        #: If set, a Flask response that is returned instead of storing a score.
        self.score_error_response = None
        #: While this event is clear, scores are stored but the response is withheld.
        self.score_response_gate = threading.Event()
        self.score_response_gate.set()
        #: If set, it is returned instead of the key set.
        self.jwks_response = None
        self.roster_page_size = 50
        self.format_next_link = generate_next_link if self.is_canvas else '<{}>; rel="next"'.format

        self._launch_requests = {}
        self._score_lock = threading.Lock()
        self._registration_token = secrets.token_hex(8)
        self._ca_file = tempfile.NamedTemporaryFile(suffix=".pem")  # noqa: SIM115
        if authority:
            authority.cert_pem.write_to_path(self._ca_file.name)
        self.app = self._create_app()

    def start(self):
        self._server.start(self.app)
        return self

    def stop(self):
        self._server.stop()

    def create_session(self):
        """Return an HTTP session that trusts the test authority and has no cookies, like a new browser."""
        session = requests.Session()
        session.trust_env, session.verify = False, self._ca_file.name
        return session

    # Actions of administrators and users.

    def build_registration_url(self, invitation_url):
        query = {"openid_configuration": f"{self.url}/openid", "registration_token": self._registration_token}
        return f"{invitation_url}?{urlencode(query)}"

    def register_tool(self, invitation_url):
        return HtmlPage.get(self.create_session(), self.build_registration_url(invitation_url))

    def configure_tool(self, tool_metadata):
        """Register the tool manually, from metadata in the format of a dynamic registration request."""
        self.tool_metadata, self.scopes = tool_metadata, set(tool_metadata["scope"].split())
        self.registration.set_oidc_login_url(tool_metadata["initiate_login_uri"])
        self.registration.set_deeplink_launch_url(self._tool_configuration["target_link_uri"])

    def add_course(self, deployment="1", **members):
        names = {user: user.title() for user in members}
        course = FakeCourse(f"course-{next(_id_counter)}", deployment, members, names)
        self.courses[course.id] = course
        return course

    def copy_course(self, source, deployment="1", *, with_user_data=False, **members):
        course = self.add_course(deployment, **members)
        course.history = [source.id, *source.history]
        for source_link, item in source.links.items():
            link = f"link-{next(_id_counter)}"
            course.links[link] = {**item, "custom": {}} if self.is_canvas else {**item}
            for user in members if with_user_data else ():
                self.gradebook.cells[link, user] = GradebookCell(self.gradebook.get_score(source_link, user))
        return course

    def duplicate_link(self, course, source_link):
        link, item = f"link-{next(_id_counter)}", course.links[source_link]
        course.links[link] = {**item, "title": f"{item['title']} {'Copy' if self.is_canvas else '(copy)'}"}
        return link

    def build_login_url(
        self, user, course, link=None, *, deep_linking=False, review_user=None, target_url=None, storage=False
    ):
        """Return the tool's login URL for a launch of `link`, or of the course if `link` is None.

        `deep_linking` requests content, for `link` if given. `review_user` makes it a submission review
        request for that student. `storage` offers LTI platform storage.
        """
        hint = secrets.token_hex(8)
        target_url = (
            target_url or course.links.get(link, {}).get("url") or self._tool_configuration["target_link_uri"]
        )
        self._launch_requests[hint] = _LaunchRequest(
            user, course, link, deep_linking, review_user, target_url, storage
        )
        login = OidcLogin(None, PlatformConfig(platform=self)).set_launch_url(target_url)
        login.set_lti_message_hint(hint)
        return login.initiate_login(user) + ("&lti_storage_target=post_message_forwarding" * storage)

    def build_frame_url(self, source_url, *, allow_microphone=True):
        """Return the URL of a course page that embeds `source_url` in a cross-site iframe."""
        allow = f"microphone {'://'.join(urlsplit(source_url)[:2])}" if allow_microphone else ""
        return f"{self.url}/frame?{urlencode({'src': source_url, 'allow': allow})}"

    def open_launch_form(self, *arguments, **options):
        """Complete the login and return the page whose form posts the launch. See `build_login_url`."""
        return HtmlPage.get(self.create_session(), self.build_login_url(*arguments, **options))

    def launch(self, *arguments, **options):
        return self.open_launch_form(*arguments, **options).submit()

    def sign_claims(self, claims):
        return self.registration.platform_encode_and_sign(claims)

    # HTTP endpoints.

    @property
    def _tool_configuration(self):
        return self.tool_metadata[TOOL_CONFIGURATION]

    def _create_app(self):
        app = flask.Flask(__name__)
        app.before_request(self._record_request)
        app.register_error_handler(
            LtiServiceException, lambda error: ({"error": error.message}, error.status_code)
        )
        for error_type in (LtiException, jwt.PyJWTError, AssertionError):
            app.register_error_handler(error_type, lambda error: ({"error": repr(error)}, 400))
        app.get("/openid")(self._get_openid_configuration)
        app.post("/register")(self._handle_registration)
        app.get("/jwks")(self._get_jwks)
        app.get("/auth")(self._handle_authorization)
        app.post("/token", endpoint="token")(self._issue_access_token)
        app.post("/deep-link/<hint>")(self._handle_deep_link_response)
        app.post("/<course_id>/items/<line_item_id>/lineitem/scores")(self._handle_score)
        app.get("/<course_id>/items/<line_item_id>/lineitem")(self._get_line_item)
        app.get("/<course_id>/items/<line_item_id>/lineitem/results")(self._get_results_page)
        app.get("/<course_id>/members")(self._get_roster_page)
        app.get("/frame")(self._render_course_page)
        app.get("/storage")(lambda: _STORAGE_PAGE)
        return app

    def _record_request(self):
        self.request_paths.append(flask.request.path)
        if self.is_canvas and not flask.request.headers.get("User-Agent"):
            flask.abort(403)

    def _render_course_page(self):
        return flask.render_template_string(
            _COURSE_PAGE_TEMPLATE, has_storage=self.is_canvas, **flask.request.args
        )

    def _get_bearer_token(self):
        return flask.request.headers.get("Authorization", "").removeprefix("Bearer ")

    def _get_openid_configuration(self):
        if self.is_canvas and self._get_bearer_token() != self._registration_token:
            flask.abort(401)
        return {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.url}/auth?site=1",
            "token_endpoint": f"{self.url}/token",
            "jwks_uri": f"{self.url}/jwks",
            "registration_endpoint": f"{self.url}/register",
            f"{SPEC_URL}/lti-platform-configuration": {"product_family_code": self.family},
            **self.openid_overrides,
        }

    def _handle_registration(self):
        metadata = flask.request.json
        configuration = metadata[TOOL_CONFIGURATION]
        assert self._get_bearer_token() == self._registration_token
        assert metadata["token_endpoint_auth_method"] == "private_key_jwt"
        assert "id_token" in metadata["response_types"]
        assert urlsplit(configuration["target_link_uri"]).netloc == configuration["domain"]
        deep_linking_message = next(
            message for message in configuration["messages"] if message["type"] == "LtiDeepLinkingRequest"
        )
        if self.is_canvas:
            assert "assignment_selection" in deep_linking_message["placements"]
            self.sends_names = (
                configuration.get("https://canvas.instructure.com/lti/privacy_level") == "name_only"
            )
        else:
            self.sends_names = "name" in configuration["claims"]
        self.configure_tool(metadata)
        deployment = {} if self.is_canvas else {"deployment_id": "1"}
        return {**metadata, "client_id": self.client_id, TOOL_CONFIGURATION: configuration | deployment}

    def _get_jwks(self):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(self.registration.get_platform_public_key(), as_dict=True)
        return self.jwks_response or {"keys": [key | {"kid": self.registration.kid, "alg": "RS256"}]}

    def _handle_authorization(self):
        query = flask.request.args.to_dict()
        required = {
            "scope": "openid",
            "response_type": "id_token",
            "response_mode": "form_post",
            "prompt": "none",
        }
        assert required.items() <= query.items() and query["site"] == "1"
        assert query["redirect_uri"] in self.tool_metadata["redirect_uris"]
        hint = query["lti_message_hint"]
        assert query["login_hint"] == self._launch_requests[hint].user
        launch = MessageLaunch(SimpleNamespace(get_data=query), PlatformConfig(platform=self))
        launch.set_id_token_expiration(60)
        self._set_launch_claims(launch, hint)
        fields = launch.lti_launch()
        if self._launch_requests[hint].storage:
            fields["lti_storage_target"] = "post_message_forwarding"
        return flask.render_template_string(
            _LAUNCH_FORM_TEMPLATE, action=fields.pop("launch_url"), fields=fields
        )

    def _set_launch_claims(self, launch, hint):
        request = self._launch_requests[hint]
        course, item = request.course, request.course.links.get(request.link, {})
        name = course.names.get(request.user) if self.sends_names else None
        launch.set_launch_url(request.target_url).set_user_data(
            request.user, course.members[request.user], name
        )
        launch.set_launch_context_claim(course.id, context_title="English 101")
        launch.set_extra_claims({f"{CLAIM_PREFIX}deployment_id": course.deployment})
        variables = {"$Context.id.history": ",".join(course.history)}
        if self.is_canvas:
            variables["$com.instructure.User.sectionNames"] = '["Mornings"]'
            variables["$ResourceLink.available.endDateTime"] = course.lock_dates.get(request.link, "")
        variables |= self.variables_by_user.get(request.user, {})
        parameters = self._tool_configuration["custom_parameters"]
        expanded_parameters = {key: variables.get(value, value) for key, value in parameters.items()}
        launch.set_custom_parameters_claim(expanded_parameters | item.get("custom", {}))
        if ROSTER_SCOPE in self.scopes:
            launch.set_nrps(f"{self.url}/{course.id}/members")
        if request.deep_linking:
            launch.set_dl(
                f'{self.url}/deep-link/{hint}?a=1&b="2"',
                title=item.get("title", "") * (not self.is_canvas),
                extra_data=hint,
            )
            return
        launch.set_resource_link_claim(request.link or course.id, title=item.get("title"))
        line_items_url = f"{self.url}/{course.id}/items"
        line_item_id = self.line_item_ids.get(request.link, request.link)
        line_item_url = f"{line_items_url}/{line_item_id}/lineitem?type_id=1" if "lineItem" in item else None
        endpoint = {
            "scope": sorted(self.scopes - {ROSTER_SCOPE}),
            "lineitems": line_items_url,
            "lineitem": line_item_url,
        }
        launch.set_extra_claims({f"{SPEC_URL}/lti-ags/claim/endpoint": endpoint})
        if request.review_user:
            assert "submissionReview" in item["lineItem"]
            launch.set_extra_claims(
                {
                    f"{CLAIM_PREFIX}message_type": "LtiSubmissionReviewRequest",
                    f"{CLAIM_PREFIX}for_user": {"user_id": request.review_user},
                }
            )

    def _issue_access_token(self):
        form = flask.request.form.to_dict()
        assert set(form["scope"].split()) <= self.scopes, "invalid_scope"
        return PlatformConfig(platform=self, audience=f"{self.url}/token").get_access_token(form)

    def _handle_deep_link_response(self, hint):
        token, request = flask.request.form["JWT"], self._launch_requests[hint]
        (item,) = PlatformConfig(platform=self, audience=self.issuer).validate_deeplinking_resp(
            {"JWT": token}
        )
        claims = jwt.decode(token, options={"verify_signature": False})
        assert claims[f"{SPEC_URL}/lti-dl/claim/data"] == hint and flask.request.args["b"] == '"2"'
        assert claims[f"{CLAIM_PREFIX}deployment_id"] == request.course.deployment
        assert (
            None not in item.values() and urlsplit(item["url"]).netloc == self._tool_configuration["domain"]
        )
        link = request.link or f"link-{next(_id_counter)}"
        request.course.links[link] = item
        self.gradebook.max_points[link] = item["lineItem"]["scoreMaximum"]
        return f'<p id="link">{link}</p>'

    def _require_scope(self, scope):
        """Also check the token's subject. The library checks only the issuer, which hosted schools share."""
        token = self._get_bearer_token()
        try:
            is_valid = PlatformConfig(platform=self).validate_token(token, [scope])
            subject = jwt.decode(token, options={"verify_signature": False})["sub"]
        except jwt.PyJWTError, LtiException:
            is_valid = subject = None
        if not is_valid or subject != self.client_id:
            flask.abort(401)

    def _handle_score(self, course_id, line_item_id):
        if self.score_error_response:
            return self.score_error_response
        self._require_scope(SCORE_SCOPE)
        assert flask.request.mimetype == "application/vnd.ims.lis.v1.score+json"
        assert flask.request.args["type_id"] == "1"
        if not self._score_lock.acquire(blocking=not self.is_canvas):
            return "403 Forbidden (Rate Limit Exceeded)", 403
        try:
            ScoreService(self, self.courses[course_id]).handle_update_score(line_item_id)
        finally:
            self._score_lock.release()
        time.sleep(self.score_delay_seconds)
        self.score_response_gate.wait(240)
        return {}

    def _get_line_item(self, course_id, line_item_id):
        self._require_scope(LINE_ITEM_SCOPE)
        return {"id": flask.request.url, "scoreMaximum": self.gradebook.max_points[line_item_id]}

    def _get_results_page(self, course_id, line_item_id):
        self._require_scope(RESULT_SCOPE)
        assert flask.request.args["type_id"] == "1"
        results = self.gradebook.list_results(line_item_id, flask.request.args.get("user_id"))
        format_link = generate_next_link if self.is_canvas else "<{}>; rel=“next”".format
        return self._paginate_entries(results, format_link)

    def _get_roster_page(self, course_id):
        self._require_scope(ROSTER_SCOPE)
        course, link = self.courses[course_id], flask.request.args.get("rlid")
        if link and link not in course.links:
            flask.abort(400 if self.is_canvas else 404)
        members = [
            {"user_id": user, "roles": course.roster_roles.get(user, roles), "status": "Active"}
            | ({"name": course.names.get(user)} if self.sends_names else {})
            | ({"message": [self._build_roster_message(user)]} if link and self.is_canvas else {})
            for user, roles in course.members.items()
            if user not in course.hidden_from.get(link, ())
        ]
        page, headers = self._paginate_entries(members, self.format_next_link)
        return {"members": page}, headers

    def _build_roster_message(self, user):
        """Canvas expands only some variables here, among them the section names."""
        variable = "$com.instructure.User.sectionNames"
        sections = self.variables_by_user.get(user, {}).get(variable, '["Mornings"]')
        parameters = self._tool_configuration["custom_parameters"]
        expanded = {key: sections if value == variable else value for key, value in parameters.items()}
        return {f"{CLAIM_PREFIX}custom": expanded}

    def _paginate_entries(self, entries, format_link):
        start = flask.request.args.get("From", 0, int)
        end = start + self.roster_page_size
        query = urlencode(flask.request.args.to_dict() | {"From": end})
        next_link = format_link(f"{flask.request.base_url}?{query}")
        headers = {"Link": next_link.encode().decode("latin-1")} if end < len(entries) else {}
        return entries[start:end], headers
