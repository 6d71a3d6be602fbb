name = "example/calendar"

version = "0.1.0"
