import fs from 'node:fs';
import { addTask, moveTask } from '../../src/core/backlog/edits';

// A process that edits a backlog: `writer.js ROOT work ID…` or `writer.js ROOT stall ID`.
async function main(root = '', mode = '', ...ids: string[]) {
  if (mode === 'stall') {
    const rename = fs.renameSync;
    // Stops for good between writing the task's text and moving its file.
    fs.renameSync = (from, to) => {
      if (!String(from).endsWith('.yaml')) return rename(from, to);
      fs.writeSync(1, 'holding\n');
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    };
    await moveTask(root, ids[0] ?? '', 'blocked', { reason: 'stalled' });
  }
  for (const id of ids) {
    if (await moveTask(root, id, 'active', { from: 'backlog' })) console.log(id);
    await addTask(root, { title: `${process.pid} ${id}` });
  }
}

void main(...process.argv.slice(2));
