"""What each stage of a job computes. A unit depends only on the plan and on earlier files."""
