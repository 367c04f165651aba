name: ship
description: From a goal to a planned, tested and reviewed branch, with independent tasks built in parallel.

# Each prompt is added to the one that Muster gives the role. A role can also take a model.
roles:
  planner:
    prompt: >-
      Cut the work by behaviour, so that each task holds its own tests and leaves the project working. Where several
      tasks need one new interface, give it to a small first task and let the others run side by side after it.
  implementer:
    prompt: >-
      Follow this project's conventions over your own, and reuse what it has before you add code or a dependency. For a
      bug, first write the test that fails because of it.
  reviewer:
    prompt: Ask of each new test whether it would fail if the change were taken out.
  final-reviewer:
    prompt: Look also for one thing built twice, and for docs that are now wrong.
