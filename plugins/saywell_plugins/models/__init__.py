"""Model runtimes (ONNX, GMM, SVM, forest) and the types that they output. Inference only."""
