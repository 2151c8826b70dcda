"""Every option, declared once. HTTP, the command line, the spec and the estimators read these.

Nothing here imports NumPy, so that the command line starts quickly.
"""
