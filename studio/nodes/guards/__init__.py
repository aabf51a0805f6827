"""The checks that a Guardrail makes without a model."""
