// Controller for the `recorder` macro: records or selects a file, uploads it, and retains it until the upload succeeds.

import { MediaCapture, getCaptureErrorKey } from "./microphone.js";
import { stopPlayback } from "./player.js";
import { fetchJson, messages, pollResult } from "./server.js";

const SILENCE_WARNING_SECONDS = 4;
const MIN_AUDIBLE_LEVEL = 0.05;
const recordersWithUnsentAudio = new Set();

addEventListener("beforeunload", (event) => {
  if (recordersWithUnsentAudio.size) event.preventDefault();
});

export class Recorder {
  /** `onResult(result, isNew)` receives the server's final JSON. `isNew` is false for a resumed attempt. */
  constructor(element, onResult) {
    this.element = element;
    this.onResult = onResult;
    this.parts = Object.fromEntries([...element.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]));
    const { record, label, file, resend, cancel } = this.parts;
    this.idleLabel = label.textContent;
    record.onclick = () => (this.state === "recording" ? this.stopRecording() : this.startRecording());
    cancel.onclick = () => this.cancel();
    resend.onclick = () => this.uploadForm();
    file.onchange = () => {
      if (file.files.length) this.submitRecording(file.files[0]);
      file.value = "";
    };
    this.setState("idle");
    if (element.dataset.resume) this.waitForResult({ status: "pending", url: element.dataset.resume }, false);
  }

  /** `state` is "idle", "recording" or "busy". */
  setState(state, message = "", isError = false) {
    const { record, label, live, file, kept, status, tab, cancel } = this.parts;
    this.state = this.element.dataset.state = state;
    // The `disabled` attribute would remove keyboard focus.
    record.setAttribute("aria-disabled", state === "busy");
    file.disabled = state !== "idle";
    label.textContent = state === "recording" ? messages.stop : this.idleLabel;
    live.hidden = state !== "recording";
    cancel.hidden = !(state === "recording" || (state === "busy" && this.cancelUrl));
    kept.hidden = !(state === "idle" && recordersWithUnsentAudio.has(this));
    tab.hidden = true;
    status.classList.toggle("problem", isError);
    if (status.textContent !== message) status.textContent = message;
  }

  async startRecording() {
    if (this.state !== "idle") return;
    const { camera, preview, level, clock, tab } = this.parts;
    const { maxSeconds, maxBytes } = this.element.dataset;
    const useCamera = Boolean(camera?.checked);
    let hasSignal = false;
    const onLevel = (value, elapsedSeconds) => {
      if (this.state !== "recording") return;
      level.value = value;
      clock.textContent = new Date(elapsedSeconds * 1000).toISOString().slice(15, 19);
      hasSignal ||= value > MIN_AUDIBLE_LEVEL;
      this.setState("recording", hasSignal || elapsedSeconds < SILENCE_WARNING_SECONDS ? messages.recording : messages.silent);
    };
    this.isCancelled = false;
    stopPlayback();
    clock.textContent = "";
    this.setState("busy", messages.asking);
    try {
      this.capture = await MediaCapture.start({ useCamera, maxSeconds, maxBytes, onLevel });
    } catch (error) {
      this.setState("idle", messages[getCaptureErrorKey(error, useCamera)], true);
      // A host page that can reopen itself outside its iframe handles this event by showing the link.
      tab.dispatchEvent(new CustomEvent("saywell:refused", { bubbles: true }));
      return;
    }
    this.setState("recording", messages.recording);
    if (!this.element.isConnected) this.stopRecording();
    if (useCamera) Object.assign(preview, { srcObject: this.capture.stream, hidden: false, autoplay: true });
    const recording = await this.capture.finished;
    preview.hidden = true;
    if (this.isCancelled) this.setState("idle", messages.cancelled);
    else if (this.element.isConnected) this.submitRecording(recording);
  }

  stopRecording() {
    if (this.state !== "recording") return;
    this.setState("busy", this.isCancelled ? "" : messages.sending);
    this.capture.stop();
  }

  /** Discards the recording that is being captured, or the one that is waiting to be scored. */
  async cancel() {
    this.parts.record.focus();
    this.isCancelled = true;
    if (this.state === "recording") return this.stopRecording();
    // A successful cancellation makes the pending poll fail with status 404.
    await fetchJson(this.cancelUrl, new FormData()).catch(() => (this.isCancelled = false));
  }

  /** Call this before the recorder's element is removed from the document. */
  dispose() {
    this.stopRecording();
    recordersWithUnsentAudio.delete(this);
  }

  submitRecording(recording) {
    if (recording.size > this.element.dataset.maxBytes) return this.setState("idle", messages.too_large, true);
    const { save } = this.parts;
    URL.revokeObjectURL(save.href);
    save.href = URL.createObjectURL(recording);
    save.download = recording.name ?? `recording.${recording.type.match(/\/(\w+)/)?.[1] ?? "webm"}`;
    this.form = new FormData();
    this.form.set("audio", recording, save.download);
    // Retries reuse this idempotency key, so that an upload whose response was lost counts once.
    this.form.set("key", crypto.getRandomValues(new Uint32Array(4)).join("-"));
    this.form.set("utc_offset", -new Date().getTimezoneOffset());
    recordersWithUnsentAudio.add(this);
    this.uploadForm();
  }

  async uploadForm() {
    this.setState("busy", messages.sending);
    let result;
    try {
      result = await fetchJson(this.element.dataset.recorder, this.form);
    } catch (error) {
      this.setState("idle", `${error.message} ${messages.kept}`, true);
      return this.parts.resend.focus();
    }
    recordersWithUnsentAudio.delete(this);
    this.waitForResult(result, true);
  }

  async waitForResult(result, isNew) {
    this.isCancelled = false;
    try {
      result = await pollResult(result, (message, cancelUrl) => {
        this.cancelUrl = cancelUrl;
        this.setState("busy", message);
      });
    } catch (error) {
      return this.setState("idle", this.isCancelled ? messages.cancelled : error.message, !this.isCancelled);
    } finally {
      this.cancelUrl = null;
    }
    this.setState("idle");
    this.onResult(result, isNew);
  }
}
