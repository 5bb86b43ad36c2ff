// Audio playback for buttons with a `data-play` URL. They share one audio element, so clips never overlap.

import { fetchJson, messages, showError } from "./server.js";

const audio = new Audio();
let activeButton = null;

export function stopPlayback() {
  audio.pause();
  activeButton?.classList.remove("playing", "loading");
  activeButton = null;
}

export function togglePlayback(button) {
  const wasPlaying = button === activeButton;
  stopPlayback();
  if (wasPlaying) return;
  activeButton = button;
  button.classList.add("loading");
  audio.src = button.dataset.play;
  audio.play().catch((error) => {
    if (error.name === "AbortError") return; // Another button was pressed.
    stopPlayback();
    // The audio element hides the HTTP status, so refetch to detect 410 (deleted) and 429 (busy).
    fetchJson(button.dataset.play).catch(({ status, message }) =>
      showError(button, [410, 429].includes(status) ? message : messages.no_sound),
    );
  });
}

audio.onplaying = () => activeButton?.classList.replace("loading", "playing");
audio.onended = stopPlayback;
