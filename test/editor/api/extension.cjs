const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const { mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } = require('node:fs');
const { dirname, join, relative } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const vscode = require('vscode');

const extension = vscode.extensions.getExtension('muster.muster');
// On Windows the editor writes a drive letter in lower case, and Muster writes it as the disk does.
const root = realpathSync.native(vscode.workspace.workspaceFolders[0].uri.fsPath);
const uriOf = (path) => vscode.Uri.file(join(root, path));
const run = (command, ...args) => vscode.commands.executeCommand(command, ...args);
let until;

async function save(path, text) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text);
  await run('muster.refresh');
}

/** Waits until the file's problems are these, each as its severity and its line. */
function problemsBecome(path, ...expected) {
  const found = () =>
    vscode.languages
      .getDiagnostics(uriOf(path))
      .filter(({ source }) => source === 'Muster')
      .map(({ severity, range }) => `${vscode.DiagnosticSeverity[severity]} ${range.start.line + 1}`);
  return until(() => found().join() === expected.join()).catch(() => assert.deepEqual(found(), expected));
}

async function type(path, line, text) {
  const editor = await vscode.window.showTextDocument(uriOf(path));
  await editor.edit((edit) => edit.replace(editor.document.lineAt(line - 1).range, text));
}

/** Runs the CLI on this editor's own Node, and returns its JSON. */
function muster(...args) {
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };
  const cli = join(extension.extensionPath, 'dist', 'cli.js');
  return JSON.parse(execFileSync(process.execPath, [cli, ...args, '--json'], { cwd: root, env, encoding: 'utf8' }));
}

suiteSetup(async () => {
  ({ until } = await import('../support/until.mjs'));
  await extension.activate();
});

test('every command in the manifest is registered', async () => {
  const registered = await vscode.commands.getCommands();
  const missing = extension.packageJSON.contributes.commands.filter(({ command }) => !registered.includes(command));
  assert.deepEqual(missing, []);
});

test('a command that is not in the manifest is one that only a link or a button of Muster’s own runs', async () => {
  const declared = extension.packageJSON.contributes.commands.map(({ command }) => command);
  const own = (await vscode.commands.getCommands()).filter((id) =>
    /^muster\.(?!(runs|tasks|skills|workers)\.)/.test(id),
  );
  assert.deepEqual(own.filter((id) => !declared.includes(id)).sort(), [
    'muster.fixProblem',
    'muster.markDone',
    'muster.review.open',
    'muster.review.showFinding',
    'muster.showQuestion',
  ]);
});

test('errors in skills, settings and tasks are problems at their lines, until the file is mended or gone', async () => {
  const [skill, settings, task] = [
    '.formation/unit/tidy.yaml',
    '.formation/config.yaml',
    '.collaboration/tasks/backlog/TASK_1_test.yaml',
  ];
  await save(skill, 'description: Tidies\ncolour: red\nreadonly: perhaps\n');
  await save(settings, 'check: "true"\nlimits:\n  maxParallel: many\n');
  await save(task, 'id: TASK_1\ntitle: Mend: the parser\n');
  await problemsBecome(skill, 'Warning 2', 'Error 3');
  await problemsBecome(settings, 'Error 3');
  await problemsBecome(task, 'Error 2');
  rmSync(join(root, task));
  await save(settings, 'check: "true"\n');
  await problemsBecome(settings);
  await problemsBecome(task);
});

test('a skill is checked as it is typed, before it is saved', async () => {
  const skill = '.formation/unit/typed.yaml';
  await save(skill, 'description: Tidies\nreadonly: true\n');
  await type(skill, 2, 'readonly: perhaps');
  await problemsBecome(skill, 'Error 2');
  await run('workbench.action.revertAndCloseActiveEditor');
  await problemsBecome(skill);
});

test("an open plan's errors are at their lines, and a guide that quotes a plan has none", async () => {
  const plan = '# Export\n\n### T1: Encode\n- accept: it quotes\n- verify: true\n- depends: T7\n';
  await save('guide.md', `Write plans so:\n\n\`\`\`\n${plan}\`\`\`\n`);
  await save('export.md', plan);
  await vscode.window.showTextDocument(uriOf('guide.md'), { preview: false });
  await vscode.window.showTextDocument(uriOf('export.md'));
  await problemsBecome('export.md', 'Error 6');
  await problemsBecome('guide.md');
  await type('export.md', 6, '- depends: -');
  await problemsBecome('export.md');
  await run('workbench.action.revertAndCloseActiveEditor');
});

test("a run from the terminal, on this editor's own Node, has its output and its report here", async () => {
  await save('.formation/unit/look.yaml', 'readonly: true\n');
  const { id, reports } = muster('run', '--skill', 'look', '--task', 'Look');
  const ref = { project: { root, gitDir: join(root, '.git') }, id };

  await run('muster.showOutput', ref);
  const isOutput = (document) => document.languageId === 'muster-log' && document.getText().includes('All is well.');
  await until(() => vscode.workspace.textDocuments.some(isOutput), 'the output');

  rmSync(reports, { recursive: true });
  await run('muster.openReport', ref);
  const report = vscode.Uri.file(join(reports, 'report.md')).fsPath;
  assert.match(readFileSync(report, 'utf8'), /All is well\./);
  assert.ok(vscode.window.visibleTextEditors.some(({ document }) => document.fileName === report));
});

test('a plan that is approved while a formatter holds its save is approved with its edit', async () => {
  await save('greet.md', '# Greet\n\n### T1: Greet\n- accept: it greets\n- verify: true\n- writable: hello.txt\n');
  const { id } = muster('run', '--skill', 'ship', '--plan', 'greet.md', '--dirty', 'ignore', '--detach');
  await until(() => muster('status', id).status === 'paused', 'the run to pause at its plan');
  await run('muster.editPlan', { project: { root, gitDir: join(root, '.git') }, id });
  const { document } = vscode.window.activeTextEditor;
  const approved = new Promise((resolve) => {
    const formatter = vscode.workspace.onWillSaveTextDocument((event) => {
      formatter.dispose();
      event.waitUntil(sleep(1000));
      resolve(run('muster.approvePlan', document.uri));
    });
  });
  await type(relative(root, realpathSync.native(document.fileName)), 3, '### T1: Greet warmly');
  await Promise.all([document.save(), approved]);

  assert.deepEqual(
    muster('status', id).questions.map(({ text }) => text),
    [],
  );
  await until(() => muster('status', id).tasks[0]?.goal === 'Greet warmly', 'the edited task');
});
