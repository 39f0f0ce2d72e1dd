"""What encoders, methods and the trainer all use."""
