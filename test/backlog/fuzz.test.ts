import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { moveTask } from '../../src/core/backlog/edits';
import { readBacklog } from '../../src/core/backlog/reader';
import { InputError } from '../../src/core/problem';
import { mutationsOf } from '../plans/mutations';
import { backlogMd, own, project, taskMaster } from './project';

const MARKS = [...'\n\r\t[]{},:\\"\'#&*!|>@-', ': ', '\n  ', '\n---\n', 'null', '//', '\nstatus: ', '"status": 1,'];
const SAMPLES = {
  ...own('backlog', 'TASK_1', 'status: backlog # now\npriority: P1\ndependencies:\n  - TASK_2\nnotes: |\n  text\n'),
  ...taskMaster({ id: 1, title: 'One', status: 'pending', dependencies: [2] }, { id: 2, status: 'done' }),
  ...backlogMd('task-1', 'To Do', 'dependencies: []\n'),
};

it.each(Object.entries(SAMPLES))(
  'reads and edits a damaged %s rightly, or says what is wrong',
  async (path, sample) => {
    const { root, write, contents } = project();
    const property = fc.asyncProperty(mutationsOf([sample], MARKS), async (text) => {
      rmSync(root, { recursive: true });
      write(path, text);
      const { tasks, problems } = readBacklog(root);
      const lines = text.split(/\r\n?|\n/).length;
      expect([...tasks, ...problems].filter(({ line }) => !(line >= 1 && line <= lines))).toEqual([]);
      expect(tasks.length + problems.length).toBeGreaterThan(0);
      expect(problems.filter(({ message }) => message.includes('cannot be read'))).toEqual([]);
      const [task] = tasks;
      if (!task) return;

      const before = contents();
      const moved = await moveTask(root, task.id, 'blocked', { reason: 'a: b' }).catch((error) => error);
      if (moved instanceof InputError) {
        expect(contents()).toEqual(before);
        return;
      }
      const { id, title, priority, dependencies } = task;
      expect(moved).toMatchObject({ id, title, priority, dependencies, status: 'blocked', reason: 'a: b' });
      expect(readBacklog(root).tasks).toHaveLength(tasks.length);
    });
    await fc.assert(property, { seed: 5, numRuns: 300 });
  },
);
