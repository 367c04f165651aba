import { readPlan } from '../../src/core/plans/reader';

export const MUSTER_PLAN = `# Add tide tables

## Global Constraints
Do not change the public API.

### T1: Parse the gauge files
- files: src/gauge.ts, src/table.ts
- accept: parse() reads heights in metres and in feet
- verify: npm test -- gauge
- agent: general
- readonly: false
- writable: src/gauge.ts, test/gauge.test.ts
- forbidden: package.json
- depends: -
- budget: 50

### T2: Print the table
- files: src/table.ts
- accept: one row for each tide
- verify: npm test -- table
- depends: T1
`;

export const SPEC_KIT_PLAN = `# Tasks: Tide tables

**Input**: Design documents from \`/specs/001-tides/\`

## Phase 1: Setup

- [X] T001 Create the project in src/
- [ ] T002 [P] Add the Tide type in src/tide.ts
- [ ] T003 [P] Add the Port type in \`src/port.ts\` (see docs/ports.md)
- [ ] T004 [P] Add a height to Tide in src/tide.ts.

## Phase 2: User Story 1

**Goal**: Print a table.

- [ ] T005 [P] [US1] Serve GET /api/tides over HTTP/REST in app/(site)/[port]/route.ts (depends on T001)
- [ ] T006 [P] [US1] Update README.md for Node.js users [depends on T005]
- [ ] T007 Run \`./scripts/lint.sh\` and fix what it finds

## Example

\`\`\`
- [ ] T099 Not a task
\`\`\`
`;

export const SUPERPOWERS_PLAN = `# Tides Implementation Plan

**Goal:** Print tide tables.

## Global Constraints

- No new packages.

### Task 1: Parser

**Files:**
- Create: \`src/gauge.py\`
- Modify: \`src/main.py:12-34\` (the entry point)
- Test: \`tests/test_gauge.py\`

- [ ] **Step 1: Write the failing test**

\`\`\`markdown
### Task 7: Only an example
Run: \`false\`
\`\`\`

- [ ] **Step 2: Run it**

Run: \`pytest tests/test_gauge.py::test_feet\`
Expected: FAIL with "parse is not defined"

- [ ] **Step 3: Implement \`src/units.py\`**

- [ ] **Step 4: Run the tests**

Run: \`pytest tests/test_gauge.py -v\`
Expected: PASS, with no errors

## Task 2: Done before

- [x] **Step 1: Write it**

## Task 3: Manual

**Files:**
- Modify: \`README.md\`

Run: \`grep -r old_name docs\`
Expected: no matches
`;

export const read = (text: string, options = {}) => readPlan(text, '/plans/plan.md', options);

/** A sound writing task whose keys can be replaced, or left out with `undefined`. */
export function task(id: string, keys: Record<string, string | undefined> = {}, goal = 'Do it') {
  const given = Object.entries({ accept: 'it works', verify: 'npm test', ...keys }).filter(([, v]) => v !== undefined);
  return `### ${id}: ${goal}\n${given.map(([key, value]) => `- ${key}: ${value}\n`).join('')}`;
}

export const errorsOf = (text: string, options = {}) =>
  read(text, options)
    .problems.filter(({ severity }) => severity === 'error')
    .map(({ line, message }) => `${line}: ${message}`);

export const KIRO_PLAN = `# Implementation Plan

## Overview

A calendar of tides.

## Tasks

- [x] 1. Set up the project
- [-] 2. Parse dates
  - Accept ISO 8601 in src/dates.ts
  - [ ] Refuse the 31st of April
  - _Requirements: 1.1_
- [ ] 3. Print the table
  - Use one row for each day
  - [x] 3.1 Print the header
  - [ ] 3.2 Print the rows
  - [ ]* 3.3 Write property tests
- [ ] 4. Export
- [ ] 4.1 Write CSV
- [ ] 4.2 Write JSON
- [ ] 5. Document
  - [x] 5.1 Write the manual
`;
