"""Real runs that many tests share. Each is made once in a session."""
