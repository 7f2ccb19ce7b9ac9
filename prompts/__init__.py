"""Every prompt, as Jinja2 files named by job."""
