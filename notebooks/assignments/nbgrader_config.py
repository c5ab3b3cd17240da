c = get_config()  # noqa: F821 (nbgrader provides it)

c.CourseDirectory.course_id = "representatives"

# nbgrader gives no marks to a test cell that writes to stderr. A right answer must not lose them
# to a solver's warning, or to a progress bar on a slow machine.
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "^"

# Seconds per cell. On a new installation the first solve also compiles the solver.
c.Execute.timeout = 300
