name: overnight
description: Works through the backlog unattended. Each task is planned, built, tested and reviewed.

config:
  formation: pipeline
  skill: ship
  # A plan's commands run in the sandbox. Where there is none, Muster asks you at the start, or needs --yes.
  approve_plans: true
  initial_delay_secs: 0
  interval_minutes: 0
  max_tasks: null
  stop_when_empty: true
