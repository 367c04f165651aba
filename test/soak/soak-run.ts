import { execFile } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import type { RunRequest } from '../../src/core/control/request';
import { startRun } from '../../src/core/control/start';
import { auditReports, auditRuns } from '../recovery/audit';
import { type Trial, type TrialOptions, withTrial } from '../recovery/trial';
import { CLI, until } from '../support/project';
import { type Dice, diceOf } from './dice';
import { mishapsOf } from './mishaps';
import { type Change, Oracle, TARGET } from './oracle';
import { asksSomething, type Person, personAt } from './person';
import { OTHER_TASK, otherAgent, settingOf } from './setting';
import { LANDING_POINTS, type Tell, Trouble } from './trouble';

/** The later tries are left in peace, so that there is an end. */
const TROUBLED_TRIES = 3;
const MAX_TRIES = 20;
/** A held runner may have the lock that the other run's landing waits for. */
const OTHER_LANDING_MS = 1500;

/** A run, and the changes that its landing brings. */
interface Work {
  id: string;
  changes: Change[];
}

interface Answer {
  ok: boolean;
  said: string;
}

const hasWords = (line: string) => /\w/.test(line);

/** One run with the faults and the person that its seed gives it, taken to its end and judged. Gives its story. */
export function soakRun(seed: number, count: (what: string, amount?: number) => void) {
  const dice = diceOf(seed);
  const setting = settingOf(seed, dice);
  const story: string[] = [];
  const tell: Tell = (kind, what, detail) => {
    count(`${kind}: ${what}`);
    story.push(`${kind}: ${what}${detail ? ` (${detail.replace(/\s+/g, ' ')})` : ''}`);
  };
  let soak: Soak;
  const mishaps = mishapsOf(dice, setting.name !== 'scheduler', (...told) => soak.trouble.disturb('fault', ...told));
  const options: TrialOptions = {
    config: { permissions: setting.permissions, limits: { idleMinutes: mishaps.idleMinutes } },
    meddle: (call, play) =>
      call.role === 'agent' && call.prompt.includes(OTHER_TASK)
        ? otherAgent(call)
        : mishaps.meddle(soak.trial, call, play),
  };
  tell('run', setting.title, setting.permissions);
  return withTrial(setting.scenario, options, async (trial) => {
    soak = new Soak(trial, setting, dice, tell, mishaps.over);
    await soak.play().catch((error) => {
      if (process.env.SOAK_KEEP) cpSync(trial.dir, join(process.env.SOAK_KEEP, String(seed)), { recursive: true });
      const format = '--format=%h %cn%d %s';
      story.push(...trial.git('log', '--graph', '--name-only', format, '--branches').split('\n').filter(hasWords));
      throw error;
    });
    count('agent calls', trial.calls.length);
    return story;
  }).catch((error) => {
    throw Object.assign(error, { story });
  });
}

class Soak {
  readonly trouble: Trouble;
  private readonly person: Person;
  private readonly oracle: Oracle;
  private readonly work: Work;
  private other: Work | undefined;
  private otherLanding: Promise<Answer> | undefined;
  private runs: number;
  /** Names the last question to `status`, which is not asked again until something has happened. */
  private statusAsked = '';
  private runIsOver = false;
  private wasStopped = false;
  private lastTryWasCalm = true;

  constructor(
    readonly trial: Trial,
    private readonly setting: ReturnType<typeof settingOf>,
    private readonly dice: Dice,
    private readonly tell: Tell,
    private readonly mishapsOver: () => Promise<unknown>,
  ) {
    const { changes, others, tasks } = setting;
    this.work = { id: '', changes };
    this.runs = 1 + tasks.length;
    this.person = personAt(trial, dice);
    this.oracle = new Oracle(trial, [...changes, ...others], ({ name }, how) => tell('landed', how, name));
    this.trouble = new Trouble(trial, dice, this.person, this.oracle, tell);
  }

  async play() {
    const { work, oracle, trouble } = this;
    await this.begin();
    await this.finishRun();
    this.runIsOver = true;
    if (work.changes.length === 0) return this.audit();
    this.allowWaitingTask();
    trouble.actSome('after', 0, 3);
    if (this.setting.tasks.length > 0) await this.scheduleAgain();
    await this.land(work, TROUBLED_TRIES);
    await this.landAgain();
    this.switchBack('after');
    for (const each of [this.other, work]) if (each && !this.has(each)) await this.land(each, 0);
    const missing = work.changes.filter((change) => !oracle.checkoutHas(change));
    expect(missing, 'what has landed and is not in the checkout').toEqual([]);
    await this.audit();
  }

  private async begin() {
    const { setting, person, work, trouble } = this;
    trouble.act('before', 'commit', person.actions.commit);
    trouble.actSome('before', 0, 3);
    this.switchBack('before');
    if (setting.others.length > 0)
      this.other = { id: await this.runInPeace({ skill: 'do', task: OTHER_TASK }), changes: setting.others };
    const { land, dirty } = setting.scenario.request;
    const asEdits = dirty === 'include' && person.hasUncommittedWork();
    for (const change of work.changes) Object.assign(change, { asked: land, asEdits });
  }

  /** Starts the run, and resumes it as often as it takes. */
  private async finishRun() {
    const { trial, setting, work, trouble } = this;
    const lands = setting.scenario.request.land ? 'later' : 'never';
    for (let turn = 0; turn < MAX_TRIES; turn++) {
      const troubled = turn < TROUBLED_TRIES;
      const orders = troubled ? trouble.orders(Math.ceil(setting.points / (turn + 1)), lands) : {};
      const { result, excused } = await this.attend(trial.go(orders), () => trial.go());
      const { id, status, reason = '', cause, members } = result.state;
      work.id = id;
      this.tell('ended', status, reason);
      this.wasStopped ||= status === 'stopped';
      if (status === 'done' && members.every((member) => member.status === 'done')) return;
      // A runner may have died between the landing and its record.
      if (work.changes.length > 0 && this.has(work)) await this.checkStatus(work);
      if (status !== 'done' && !this.heed(reason)) {
        // The way on from a conflict is `muster land --yes`.
        if (cause?.kind === 'conflict') return;
        if (!excused) throw new Error(`there is no way on from a run that is ${status}: ${reason}`);
      }
      if (troubled) trouble.actSome('between tries', 0, 2);
    }
    throw new Error('the run never ends');
  }

  /** The second task depends on the first, and rightly stays in the backlog if the person took that back in time. */
  private allowWaitingTask() {
    const { setting, oracle, work } = this;
    if (setting.tasks.length === 0 || this.hasGoneOn) return;
    // The oracle cannot see what was taken back from a target that has another name.
    this.switchBack('after');
    if (!oracle.wasTakenBack(work.changes[0])) return;
    work.changes.pop().asked = false;
    this.runs--;
    this.tell('second task', 'waits');
  }

  private get hasGoneOn() {
    return this.setting.tasks.length > 0 && this.trial.calls.some(({ prompt }) => prompt.includes('The second'));
  }

  /** A task whose work waits to land, or has landed, is not for another scheduler to take. */
  private async scheduleAgain() {
    const { trial, work, oracle } = this;
    if (work.changes.some((change) => oracle.wasTakenBack(change))) return;
    const paid = trial.calls.length;
    this.tell('second scheduler', this.has(work) ? 'after the landing' : 'before the landing');
    this.switchBack('after');
    await this.runInPeace({ skill: this.setting.scenario.request.skill, yes: true });
    expect(trial.calls.length - paid, 'calls of a second scheduler').toBe(0);
  }

  /** Lands the work, and heeds each refusal, until it is there. */
  private async land(work: Work, troubledTries: number) {
    const { trial, dice, oracle, trouble } = this;
    const flags = dice.roll(3) === 0 ? ['--squash'] : [];
    for (let turn = 0; turn < MAX_TRIES; turn++) {
      await this.checkStatus(work);
      const troubled = turn < troubledTries && dice.roll(4) > 0;
      const env = trial.arm(troubled ? trouble.orders(LANDING_POINTS, 'at once') : {});
      const [had, tip] = [this.has(work), oracle.tip];
      if (troubled && dice.roll(2) === 0) this.landOther('at once');
      const { result, calm, excused, alone } = await this.attend(this.askToLand(work, flags, env), () =>
        this.askToLand(work, flags, trial.arm()),
      );
      const { ok, said } = result;
      this.tell('land', `${flags.join(' ') || 'merge'}, ${had ? 'there already' : ok ? 'done' : 'not done'}`, said);
      if (!excused && had && !ok && !/already/.test(said)) throw new Error(`the work is there, and yet: ${said}`);
      if (calm && ok && this.has(work) === false) throw new Error(`the work is not there after: ${said}`);
      if (!excused && alone && flags.includes('--squash') && tip !== oracle.tip)
        expect(trial.git('rev-list', '--count', `${tip}..${TARGET}`), 'the commits of a squash').toBe('1');
      if (calm && this.has(work)) for (const change of work.changes) change.asked = false;
      // A landing that was cut off is finished by landing again, even where its work has arrived.
      if (this.has(work) && trial.state(work.id).status === 'interrupted') continue;
      if (this.has(work) && said.includes('"muster resume')) await this.attend(trial.go(), () => trial.go());
      if (this.has(work)) return this.checkStatus(work);
      if (this.heed(said)) continue;
      if (said.includes('--yes') && !flags.includes('--yes')) flags.push('--yes');
      // The person looks for the work where it lands.
      else if (this.has(work) === undefined) this.switchBack('after');
      else if (!excused) throw new Error(`there is no way on from: ${said}`);
    }
    throw new Error('the work never lands');
  }

  private async landAgain() {
    const { trial, dice, person, work, trouble } = this;
    const when = dice.pick('second landing', ['at once', 'after a reset', 'after a reset', 'later', 'later']);
    if (when === 'later') trouble.actSome('after', 1, 4);
    if (when === 'after a reset') {
      this.switchBack('after');
      const paths = work.changes.flatMap((change) => Object.keys(change.files));
      trouble.act('after', 'take the landing back', () => person.takeBack(paths));
      trouble.actSome('after', 0, 2);
      if (this.has(work) === false && dice.oneIn('discard', 3)) {
        const { code } = await trial.muster('discard', work.id);
        if (code === 0) throw new Error('discard has dropped work that is not landed, unasked');
      }
    }
    this.tell('second landing', when);
    await this.land(work, 1);
  }

  private landOther(moment: string) {
    if (!this.other || this.otherLanding || this.has(this.other) !== false) return;
    this.tell('second landing', `of another run, ${moment}`);
    this.otherLanding = this.askToLand(this.other, [], this.trial.env);
  }

  private async askToLand({ id, changes }: Work, flags: string[], env: NodeJS.ProcessEnv): Promise<Answer> {
    const { trial } = this;
    for (const change of changes) change.asked = true;
    const [failed, stdout, stderr] = await new Promise<[unknown, string, string]>((resolve) => {
      const args = [CLI, 'land', id, '--json', ...flags];
      execFile(process.execPath, args, { cwd: trial.root, env }, (...ended) => resolve(ended));
    });
    await until(() => !trial.runner(id), 'the runner to end');
    const { outcome, reason, error } = JSON.parse(stdout || '{}');
    return { ok: !failed, said: outcome?.message ?? error?.message ?? error ?? reason ?? stderr };
  }

  /**
   * A try is `excused` for failing if it was disturbed, or if it may be replaying one that was. If a full disk has cut
   * git off, the person makes room and tries `again` before anything is judged, as the manual tells them to.
   */
  private async attend<T>(going: Promise<T>, again: () => Promise<T>) {
    const { result: first, calm } = await this.trouble.attend(going, async (landing) => {
      if (this.trouble.hasCutOffGit) return false;
      if (!this.otherLanding) this.judge();
      if (landing && !this.otherLanding && this.dice.roll(3) === 0) {
        this.landOther('in a landing');
        await Promise.race([this.otherLanding, sleep(OTHER_LANDING_MS)]);
      }
      // The oracle could not tell the person's doing from that of a runner which is not held.
      return !this.otherLanding;
    });
    const [other] = await Promise.all([this.otherLanding, this.mishapsOver()]);
    const result = this.trouble.hasCutOffGit ? await again() : first;
    this.otherLanding = undefined;
    this.statusAsked = '';
    if (other) this.tell('land', `another run, ${other.ok ? 'done' : 'not done'}`, other.said);
    this.judge();
    if (calm && other && !other.ok && !asksSomething(other.said))
      throw new Error(`the other run's landing fails for no reason of the person's: ${other.said}`);
    const excused = !calm || !this.lastTryWasCalm;
    this.lastTryWasCalm = calm;
    return { result, calm, excused, alone: !other };
  }

  /** A scheduler that has gone on to its second task is done with the first, which then lands only if asked again. */
  private judge() {
    const { oracle, work } = this;
    oracle.judge();
    if (this.hasGoneOn && !this.runIsOver && oracle.has(work.changes[0])) work.changes[0].asked = false;
  }

  private async runInPeace(request: RunRequest) {
    const { trial } = this;
    const id = await startRun(trial.project, { ...request, dirty: 'ignore' }, trial.host);
    await until(() => !trial.runner(id), 'a run to end');
    this.runs++;
    this.oracle.judge();
    return id;
  }

  private switchBack(moment: string) {
    this.trouble.act(moment, 'switch back', this.person.backToTarget);
  }

  private heed(refusal: string) {
    return this.trouble.act('after', 'heed a refusal', () => this.person.heed(refusal));
  }

  private has({ changes }: Work) {
    const answers = changes.map((change) => this.oracle.has(change));
    return answers.includes(undefined) ? undefined : answers.every(Boolean);
  }

  private async checkStatus(work: Work) {
    const there = this.has(work);
    const question = `${work.id} ${this.trouble.disturbances}`;
    if (there === undefined || question === this.statusAsked) return;
    this.statusAsked = question;
    const { json } = await this.trial.muster('status', work.id, '--json');
    if (!!json.landed === there) return;
    throw new Error(there ? 'the work is there, and status says not landed' : 'status says landed, and it is not');
  }

  private async audit() {
    const { trial, setting, work } = this;
    const { tasks, scenario } = setting;
    // Each landing that meets a conflict may have it resolved and reviewed anew.
    const calls = trial.calls.filter(({ role }) => setting.name !== 'unit' || role === 'agent');
    await auditRuns(trial, this.runs, { rewritten: true, stopped: this.wasStopped }, calls);
    // This brings back the reports that a `git clean` has removed.
    if (work.changes.length === 0) await trial.muster('status', work.id);
    if (Object.keys(scenario.reports).length > 0) auditReports(trial, work.id);
    if (tasks.length > 0) {
      const { json } = await trial.muster('tasks', '--json');
      const errors = json.problems.filter(({ severity }) => severity === 'error');
      const listed = [...json.tasks.map(({ id, status }) => `${id} ${status}`).sort(), ...errors];
      expect(listed, 'the backlog').toEqual(tasks.map((id, at) => `${id} ${work.changes[at] ? 'done' : 'backlog'}`));
    }
    this.oracle.judge();
  }
}
