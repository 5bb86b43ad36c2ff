// Event handling for the macros in _practice.html.
// Displaying a result dispatches a bubbling `saywell:answer` event, with the result as its `detail`.

import { stopPlayback, togglePlayback } from "./player.js";
import { Recorder } from "./recorder.js";
import { fetchJson, pollResult, showError } from "./server.js";

const recordersByElement = new WeakMap();

/** Initializes the widgets under `root`. It runs on the document at load; call it on content inserted later. */
export function mountWidgets(root) {
  for (const element of root.querySelectorAll("[data-recorder]")) {
    const container = document.getElementById(element.dataset.into);
    recordersByElement.set(element, new Recorder(element, (result, isNew) => showResult(container, result, isNew)));
  }
  for (const container of root.querySelectorAll("[data-load]")) {
    const showStatus = (message) => (container.textContent = message ?? "");
    pollResult({ status: "pending", url: container.dataset.load }, showStatus).then(
      (result) => showResult(container, result, false),
      (error) => showStatus(error.message),
    );
  }
}

function showResult(container, result, isNew) {
  container.innerHTML = result.html ?? ""; // Rendered by the server's templates, which escape user input.
  container.dataset.resultUrl = result.url;
  const heading = isNew && container.querySelector("[data-focus]");
  if (heading) {
    heading.focus({ preventScroll: true });
    heading.scrollIntoView({ behavior: matchMedia("(prefers-reduced-motion)").matches ? "auto" : "smooth" });
  }
  container.dispatchEvent(new CustomEvent("saywell:answer", { bubbles: true, detail: result }));
}

async function openWordDialog(button) {
  const { html } = await fetchJson(button.dataset.word);
  if (document.querySelector(".word-panel")) return; // A double click has already opened it.
  document.body.insertAdjacentHTML("beforeend", html);
  const dialog = document.body.lastElementChild;
  let hasRetry = false;
  dialog.addEventListener("saywell:answer", () => (hasRetry = true));
  mountWidgets(dialog);
  dialog.onclose = () => {
    stopPlayback();
    recordersByElement.get(dialog.querySelector("[data-recorder]"))?.dispose();
    dialog.remove();
    if (hasRetry) refreshResult(button).catch((error) => showError(button, error.message));
  };
  dialog.showModal();
}

/** Reloads the result that contains `wordButton`, and moves the focus to that word in the new content. */
async function refreshResult(wordButton) {
  const container = wordButton.closest("[data-result-url]");
  if (!container) return;
  showResult(container, await fetchJson(container.dataset.resultUrl), false);
  const buttons = [...container.querySelectorAll("[data-word]")];
  buttons.find((button) => button.dataset.word === wordButton.dataset.word)?.focus({ preventScroll: true });
}

async function correctTranscript(button) {
  button.disabled = true;
  try {
    const result = await fetchJson(button.dataset.transcript, new FormData(button.form));
    showResult(button.closest("[data-result-url]"), result, true);
  } finally {
    button.disabled = false;
  }
}

async function rateFeedback(button) {
  const group = button.closest("[data-thumbs]");
  await fetchJson(group.dataset.thumbs, new URLSearchParams({ up: button.value }));
  for (const thumb of group.querySelectorAll("button")) thumb.setAttribute("aria-pressed", thumb === button);
}

function restartRecording(button) {
  const widget = button.closest(".practice");
  const recorder = recordersByElement.get(widget.querySelector("[data-recorder]"));
  widget.querySelector(".prompt").scrollIntoView();
  recorder?.parts.record.focus({ preventScroll: true });
  recorder?.startRecording();
}

const clickHandlers = {
  "[data-play]": togglePlayback,
  "[data-word]": openWordDialog,
  "[data-thumbs] button": rateFeedback,
  "[data-transcript]": correctTranscript,
  "[data-again]": restartRecording,
};

document.addEventListener("click", async ({ target }) => {
  for (const [selector, handler] of Object.entries(clickHandlers)) {
    const button = target.closest(selector);
    try {
      if (button) await handler(button);
    } catch (error) {
      showError(button, error.message);
    }
  }
});

mountWidgets(document);
