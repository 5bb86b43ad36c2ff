"""Drives the practice pages through a Flask test client."""

import html
import io
import re

from tests.support.waiting import wait_until


def find_attribute_values(name_pattern, page):
    return [html.unescape(value) for value in re.findall(f'{name_pattern}="([^"]+)"', page)]


def upload_recording(client, audio=b"sound", url=None, **fields):
    """Post to `url`, by default that of the home page's recorder, and return the JSON response."""
    url = url or find_attribute_values("data-recorder", client.get("/").text)[0]
    return client.post(url, data={"audio": (io.BytesIO(audio), "recording"), **fields}).json


def score_recording(client, audio=b"sound", url=None, **fields):
    """Upload a recording, and poll for its final JSON result."""
    result_url = upload_recording(client, audio, url, **fields)["url"]
    return wait_until(lambda: (result := client.get(result_url).json)["status"] != "pending" and result)


def submit_form(client, action, **fields):
    return client.post(action, data=fields, follow_redirects=True).text
