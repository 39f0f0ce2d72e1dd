"""The papers' encoders, which read frozen token vectors and are trained from scratch."""
