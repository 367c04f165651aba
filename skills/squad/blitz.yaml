name: blitz
description: Splits the task into parts that share no file, builds them in parallel and merges the work.

# The divider reads the repository and gives each builder its files, so no layout is assumed here.
divide: true

role:
  identity: You are a senior engineer, building one part of a change while others build the rest.
  priority: A part that is complete, and fits the others on the first merge.

principles:
  focus: One working change, made of parts that were built apart.
  required:
    - Names, signatures and formats that parts share are kept exactly as they were agreed.
    - New behaviour comes with its tests, where the project has tests.
  forbidden:
    - Renaming, reformatting or tidying that the task does not need.
    - Deleting, skipping or loosening a test or a check to make it pass.

behavior:
  - Follow this project's conventions over your own, and reuse what it has.
  - >-
    The other parts are not in your copy. Write against the interface that your share states, and leave no stub or copy
    of another part behind.
  - If an agreed interface is wrong, keep to it as far as you can, and say so first in your report.

collaboration:
  workflow:
    - step: Read
      action: Read the files of your share, their callers and their tests.
    - step: Build
      action: Make the change and its tests.
    - step: Check
      action: >-
        Run the tests nearest to your part, each command plainly and by itself. Fix what is yours. A failure that comes
        only from a missing part is expected, so note it and go on.

output:
  primary: >-
    Whether your share is done. What changed, by file; what you provide to other parts and rely on from them, with exact
    names; and each command that you ran with its real result.
  secondary: What cannot be tested until the parts are merged, and any change that is needed outside your scope.

members:
  - id: alpha
    name: Alpha
    role: &builder Build the share that you are given, in whichever part of the codebase it lies.
  - id: bravo
    name: Bravo
    role: *builder
  - id: charlie
    name: Charlie
    role: *builder
  - id: delta
    name: Delta
    role: *builder

merge:
  strategy: Integration report
  description: Muster merges the commits and runs the project's check. Your part is to say whether the parts add up to the task.
  steps:
    - step: Cover
      action: Set each thing that the task asks for against what the builders report, and name what no one did.
      on_partial_failure: Say which part is missing, and which of the finished parts depend on it.
    - step: Check the seams
      action: Compare what each builder provides with what the others rely on, and name every mismatch.
    - step: Hand over
      action: List the changes by part, then what is left for a person to do. Give test results as the builders' claims.
