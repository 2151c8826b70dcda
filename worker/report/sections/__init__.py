"""The parts of a report, each a function of the job."""
