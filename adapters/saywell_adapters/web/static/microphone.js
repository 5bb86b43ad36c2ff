// Captures one recording from the microphone and, optionally, the camera.

const MIME_TYPES = {
  audio: ["audio/webm;codecs=opus", "audio/ogg;codecs=opus", "audio/mp4"],
  video: ["video/webm;codecs=vp8,opus", "video/mp4"],
};
// Noise suppression removes fricatives such as /s/, /f/ and /θ/.
const AUDIO_CONSTRAINTS = { echoCancellation: false, noiseSuppression: false, channelCount: 1 };
const VIDEO_CONSTRAINTS = { facingMode: "user", width: 640, height: 480, frameRate: 25 };
// Users often press Stop during the last phone.
const STOP_DELAY_MS = 200;
const START_TIMEOUT_MS = 5000;

/** Returns the key of the message that explains why `MediaCapture.start` threw `error`. */
export function getCaptureErrorKey(error, useCamera) {
  const isFramed = window.top !== window.self;
  if (!navigator.mediaDevices || !window.MediaRecorder) return "unsupported";
  if (useCamera) return "no_camera";
  if (["NotAllowedError", "SecurityError"].includes(error.name)) return isFramed ? "framed" : "denied";
  return error.name === "NotFoundError" ? "missing" : "busy";
}

export class MediaCapture {
  /** Resolves once recording has begun. `onLevel(level, elapsedSeconds)` receives the input level, 0-1, every 60 ms. */
  static async start({ useCamera, maxSeconds, maxBytes, onLevel }) {
    const stream = await navigator.mediaDevices.getUserMedia({ audio: AUDIO_CONSTRAINTS, video: useCamera && VIDEO_CONSTRAINTS });
    try {
      const capture = new MediaCapture(stream, MIME_TYPES[useCamera ? "video" : "audio"], maxSeconds, maxBytes, onLevel);
      await capture.started;
      return capture;
    } catch (error) {
      stream.getTracks().forEach((track) => track.stop());
      throw error;
    }
  }

  constructor(stream, mimeTypes, maxSeconds, maxBytes, onLevel) {
    const mimeType = mimeTypes.find((type) => MediaRecorder.isTypeSupported(type));
    const recorder = new MediaRecorder(stream, { mimeType, audioBitsPerSecond: 64_000, videoBitsPerSecond: 800_000 });
    const context = new AudioContext();
    const analyser = context.createAnalyser();
    context.createMediaStreamSource(stream).connect(analyser);
    const samples = new Float32Array(analyser.fftSize);
    const chunks = [];
    let startTime = performance.now();
    let byteCount = 0;

    recorder.ondataavailable = ({ data }) => {
      chunks.push(data);
      byteCount += data.size;
    };
    // Microphones have a startup latency, and speech before the start event is lost.
    this.started = new Promise((resolve) => {
      recorder.onstart = () => {
        startTime = performance.now();
        resolve();
      };
      setTimeout(resolve, START_TIMEOUT_MS);
    });
    recorder.start(1000);
    const levelTimer = setInterval(() => {
      analyser.getFloatTimeDomainData(samples);
      const decibels = 10 * Math.log10(samples.reduce((sum, sample) => sum + sample * sample, 1e-9) / samples.length);
      const elapsedSeconds = (performance.now() - startTime) / 1000;
      onLevel(Math.max(0, 1 + decibels / 60), elapsedSeconds);
      // Stop just below the server's limits, so that the upload is not rejected.
      if (elapsedSeconds > maxSeconds - 2 || byteCount > 0.95 * maxBytes) recorder.stop();
    }, 60);

    this.stream = stream;
    this.stop = () => setTimeout(() => recorder.stop(), STOP_DELAY_MS);
    /** Resolves to the recording's Blob when capture stops or the microphone is disconnected. */
    this.finished = new Promise((resolve) => {
      recorder.onstop = () => {
        clearInterval(levelTimer);
        context.close();
        stream.getTracks().forEach((track) => track.stop());
        resolve(new Blob(chunks, { type: chunks[0]?.type }));
      };
    });
  }
}
