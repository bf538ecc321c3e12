"""The HTTP service and its explorer page. See docs/service.md."""
