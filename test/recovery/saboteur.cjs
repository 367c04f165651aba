// Preloaded through NODE_OPTIONS. It crashes a runner, or fills its disk, at a point that the variable SABOTAGE names.
// A point is a write to a file or a git command that changes something, such as `git commit #2`.
// It can also hold the runner at a point, for as long as the test keeps the file `<trace>.held`.
const childProcess = require('node:child_process');
const fs = require('node:fs');

const FILE_KINDS = Object.entries({
  journal: /journal\.jsonl$/,
  stream: /\/streams\//,
  attachment: /\/attachments\//,
  lock: /\/draft-\d+$/,
  'agent-ticket': /\/agents\/out\//,
  'port-ticket': /\/ports\/out\//,
  claim: /\/claims\//,
  marker: /\/muster-whole$/,
  readiness: /\/muster\.json$/,
  ignore: /\/\.gitignore$/,
  report: /\/reports\//,
  log: /\.log$/,
  activity: /\/activity\.json/,
  backlog: /\/\.collaboration\//,
});
const GIT_READS =
  /^(rev-parse|cat-file|status|log|diff.*|ls-files|config|merge-base|for-each-ref|symbolic-ref|grep|var)$/;
const LANDING_BEGINS = /"type":"job.added".*"kind":"land"|"kind":"queue.changed".*"status":"awaiting-landing"/;
const LANDING_IS_OVER = /"type":"job.ended"|"key":"[^"]*\/turn-\d+\/file"/;
/** Past a file size limit of nothing, each of git's writes fails as it does on a full disk. */
const WITH_NO_ROOM = ['-c', 'trap "" XFSZ; ulimit -f 0; exec git "$@"', 'git'];

function sabotage({ trace, at, how, holds = {}, landing = false }) {
  const { fdatasyncSync, openSync, writeFileSync, writeSync } = fs;
  const { spawn } = childProcess;
  const traceFile = openSync(trace, 'a');
  const paths = new Map();
  const counts = new Map();
  /** How much of each journal is certain to be on the disk. */
  const synced = new Map();
  let passed = 0;
  let full = false;
  let gitsAtWork = 0;
  let passedInLandings = 0;
  let owesHold = false;

  /** A hold waits for a point with no git command under way, so that the test's own commands race with none. */
  const holdIfDue = (point) => {
    owesHold ||= holds.anywhere?.includes(passed);
    if (landing && holds.inLanding?.includes(++passedInLandings)) owesHold = true;
    if (!owesHold || gitsAtWork > 0) return;
    owesHold = false;
    writeFileSync(`${trace}.holding`, JSON.stringify({ point, landing }));
    fs.renameSync(`${trace}.holding`, `${trace}.held`);
    while (fs.existsSync(`${trace}.held`)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
  };

  /** Says what to do at this point, if anything. */
  const reach = (name) => {
    counts.set(name, (counts.get(name) ?? 0) + 1);
    const point = `${name} #${counts.get(name)}`;
    const hit = [point, ++passed].includes(at);
    holdIfDue(point);
    writeSync(traceFile, `${hit ? '!' : ''}${point}\n`);
    full ||= hit && how === 'full';
    return hit ? how : undefined;
  };
  const die = () => {
    if (how === 'power-cut') for (const [path, size] of synced) fs.truncateSync(path, size);
    process.kill(process.pid, 'SIGKILL');
  };
  const noSpace = () => Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });

  fs.openSync = (path, ...rest) => {
    const fd = openSync(path, ...rest);
    paths.set(fd, String(path));
    if (String(path).endsWith('journal.jsonl') && rest[0] === 'a') synced.set(path, fs.fstatSync(fd).size);
    return fd;
  };

  fs.writeFileSync = (file, data, options) => {
    const action = reach(nameOfWrite(paths.get(file) ?? String(file), String(data)));
    if (LANDING_BEGINS.test(data)) landing = true;
    else if (LANDING_IS_OVER.test(data)) landing = false;
    if (action === 'before') die();
    if (action === 'during' || action === 'blip' || full) {
      // What is appended may fit in part. A file that is written anew has no block yet, and is left empty.
      const appends = typeof file === 'number' || options?.flag === 'a';
      const bytes = Buffer.from(data);
      writeFileSync(file, bytes.subarray(0, appends && action ? bytes.length >> 1 : 0), options);
      if (action === 'during') die();
      if (bytes.length > 0) throw noSpace();
    }
    writeFileSync(file, data, options);
    if (action) die();
  };

  // The backlog's atomic writes go through this.
  fs.writeSync = (fd, ...rest) => {
    if (nameOfWrite(paths.get(fd) ?? '') !== 'file backlog') return writeSync(fd, ...rest);
    const action = reach('file backlog');
    if (action === 'blip' || full) throw noSpace();
    return action ? die() : writeSync(fd, ...rest);
  };

  fs.fdatasyncSync = (fd) => {
    fdatasyncSync(fd);
    synced.set(paths.get(fd), fs.fstatSync(fd).size);
  };

  childProcess.spawn = (command, args, options) => {
    const child = spawnAtPoint(command, args, options);
    if (command !== 'git' || child.pid === undefined) return child;
    gitsAtWork++;
    return child.on('exit', () => gitsAtWork--);
  };

  const spawnAtPoint = (command, args, options) => {
    const subcommand = command === 'git' && args.find((arg, index) => arg[0] !== '-' && args[index - 1] !== '-c');
    if (!subcommand || GIT_READS.test(subcommand)) return spawn(command, args, options);
    const action = reach(`git ${subcommand}`);
    if (action === 'before') die();
    if (action === 'blip' || full) return spawn('sh', [...WITH_NO_ROOM, ...args], options);
    const child = spawn(command, args, options);
    if (action === 'during') die();
    return action ? child.on('exit', die) : child;
  };
}

function nameOfWrite(path, text = '') {
  const [kind = 'other'] = FILE_KINDS.find(([, pattern]) => pattern.test(path)) ?? [];
  if (kind === 'stream' && text.includes('"type":"result"')) return 'file result';
  if (kind !== 'journal' || !text) return `file ${kind}`;
  const { type, key = '' } = JSON.parse(text);
  return `journal ${type} ${key}`.trim();
}

if (/dist[\\/]runner\.js$/.test(process.argv[1] ?? '')) {
  const orders = JSON.parse(process.env.SABOTAGE);
  delete process.env.NODE_OPTIONS;
  sabotage(orders);
}
