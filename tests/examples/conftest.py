import views.pidfd  # noqa: F401
