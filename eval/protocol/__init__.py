"""What is asked: plans, conditions, probes, strategies and prompts."""
