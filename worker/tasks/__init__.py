"""Work for a worker other than running a method.

A job's `task_type` names a module here. Each has `run(service, job, source, progress) -> Output`,
and `warm_up()`, which loads whatever a request would otherwise wait for.
"""
