"""Few-shot encoders and methods, with their one trainer and one evaluator."""
