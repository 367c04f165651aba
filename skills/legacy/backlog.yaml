name: backlog
description: Works through the backlog, a task at a time in order of priority, until none is left.

config:
  # For a plan, tests and a review on every task, run the skill overnight.
  formation: unit
  skill: do
  initial_delay_secs: 0
  interval_minutes: 0
  max_tasks: null
  stop_when_empty: true
