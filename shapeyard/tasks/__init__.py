"""A job's plan, its units of work, their coordination, and the client."""
