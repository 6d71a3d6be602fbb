"""The requests and raw answers of the native toolchain: the user's own `moon`, for any target."""
