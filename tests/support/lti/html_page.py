"""A minimal HTML client that follows links and posts forms, without running scripts."""

from html.parser import HTMLParser
from urllib.parse import parse_qs, urljoin, urlsplit

_TIMEOUT_SECONDS = 120


class HtmlPage(HTMLParser):
    def __init__(self, session, response):
        super().__init__()
        self.session, self.response = session, response
        self.status, self.url = response.status_code, response.url
        #: (action, default field values) for each form.
        self.forms = []
        #: (tag name, attributes) for each start tag.
        self.tags = []
        self._text_parts = []
        #: The tag and name of the <textarea> or <select> being parsed.
        self._control_tag = self._control_name = None
        if "html" in response.headers.get("Content-Type", ""):
            self.feed(response.text)

    @classmethod
    def get(cls, session, url, **options):
        return cls(session, session.get(url, timeout=_TIMEOUT_SECONDS, **options))

    @property
    def text(self):
        return " ".join("".join(self._text_parts).split())

    @property
    def token(self):
        """The LTI session token in the page's URL."""
        return parse_qs(urlsplit(self.url).query)["t"][0]

    @property
    def fields(self):
        """The default field values of the first form."""
        return self.forms[0][1]

    def list_attribute_values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]

    def resolve(self, path):
        return urljoin(self.url, path)

    def open(self, path, **query):
        """GET `path` in the same LTI session."""
        return HtmlPage.get(self.session, self.resolve(path), params={"t": self.token, **query})

    def post(self, path, files=None, **fields):
        """POST `fields` to `path` in the same LTI session."""
        return self._post_form(path, fields, params={"t": self.token}, files=files)

    def submit(self, headers=None, files=None, **changes):
        """Submit the first form, with `changes` applied to its default values."""
        action, fields = self.forms[0]
        return self._post_form(action, fields | changes, headers=headers, files=files)

    def _post_form(self, path, fields, **options):
        response = self.session.post(self.resolve(path), fields, timeout=_TIMEOUT_SECONDS, **options)
        return HtmlPage(self.session, response)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.append((tag, attributes))
        name = attributes.get("name")
        is_submitted = attributes.get("type") not in ("checkbox", "radio", "file") or "checked" in attributes
        if tag == "form":
            self.forms.append((attributes.get("action", ""), {}))
        elif tag in ("textarea", "select"):
            self._control_tag, self._control_name = tag, name
        elif self.forms and tag == "option" and self._control_tag:
            if "selected" in attributes or self._control_name not in self.forms[-1][1]:
                self.forms[-1][1][self._control_name] = attributes["value"]
        elif self.forms and tag == "input" and name and is_submitted:
            fields, value = self.forms[-1][1], attributes.get("value", "")
            if name in fields and attributes.get("type") == "checkbox":
                value = [*(fields[name] if isinstance(fields[name], list) else [fields[name]]), value]
            fields[name] = value

    def handle_endtag(self, tag):
        if tag == self._control_tag:
            self._control_tag = self._control_name = None

    def handle_data(self, data):
        self._text_parts.append(data)
        if self._control_tag == "textarea" and self.forms:
            self.forms[-1][1][self._control_name] = data
