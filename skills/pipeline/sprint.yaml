name: sprint
description: The pipeline for a small goal. One agent at a time, 10 minutes an agent and 30 minutes a run.

limits:
  maxParallel: 1
  agentMinutes: 10
  runMinutes: 30

budgets: { reading: 30, writing: 50, fixing: 20, reviewing: 15 }

roles:
  planner:
    prompt: >-
      The whole run has 30 minutes, reviews included, and its tasks run one after the other. Plan one task if you can
      and three at most, the most valuable first, each with a verify command that takes seconds. Read what you need
      yourself instead of sending explorers. If the goal does not fit, plan the part that is useful alone and say what
      you left out.
  implementer:
    prompt: >-
      You have 10 minutes. Make the smallest change that meets the acceptance, and run only the tests nearest to it.
  fixer:
    prompt: You have 10 minutes. Fix what is reported and nothing else.
  reviewer:
    prompt: Time is short, and each fix round spends it. Hold the work to its acceptance, and rate polish as minor.
