"""Built-in components, registered through the same entry point as third-party plugins."""

import os

# Must be set before ONNX Runtime is imported, or it stores a device ID and sends telemetry to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
