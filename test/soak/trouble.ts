import { listProcesses } from '../../src/core/processes/process-table';
import type { Holds, Sabotage, Trial } from '../recovery/trial';
import { until } from '../support/project';
import type { Dice } from './dice';
import type { Oracle } from './oracle';
import type { Person } from './person';

const SABOTAGES: Sabotage['how'][] = ['before', 'during', 'after', 'power-cut', 'blip', 'full'];
/** A landing on a target that has moved passes about this many points. */
export const LANDING_POINTS = 36;

type Action = keyof Person['actions'];
/** These are drawn more often than the other actions. */
const COMMON: Action[] = ['commit', 'commit', 'amend', 'amend', 'rebase', 'rebase', 'reset', 'stash', 'stash pop'];

/** Adds to the run's story and to the tally. */
export type Tell = (kind: string, what: string, detail?: string) => void;

/** Strikes runners, and has the person act while one is held or none is there. The oracle notes each action. */
export class Trouble {
  /** Counts the faults and the person's actions. */
  disturbances = 0;
  private how: Sabotage['how'] | undefined;

  constructor(
    private readonly trial: Trial,
    private readonly dice: Dice,
    private readonly person: Person,
    private readonly oracle: Oracle,
    private readonly tell: Tell,
  ) {}

  /** The disk filled as git wrote the checkout, which may hold a file that is cut short until the next landing. */
  get hasCutOffGit() {
    return this.how === 'full' && /^git (merge|read-tree) /.test(this.trial.traced().struck ?? '');
  }

  disturb(...told: Parameters<Tell>) {
    this.disturbances++;
    this.tell(...told);
  }

  /** Chooses a fault for a runner that passes so many points, and the points at which it is held. */
  orders(points: number, lands: 'at once' | 'later' | 'never'): Partial<Sabotage & Holds> {
    const { roll } = this.dice;
    const some = (range: number) => Array.from({ length: roll(3) }, () => 1 + roll(range));
    const landing = lands === 'at once';
    const holds = { anywhere: landing ? [] : some(points), inLanding: lands === 'never' ? [] : some(LANDING_POINTS) };
    this.how = roll(landing ? 2 : 4) > 0 ? SABOTAGES[roll(SABOTAGES.length)] : undefined;
    return { ...(this.how && { at: 1 + roll(points), how: this.how }), holds, landing };
  }

  /**
   * Waits for a runner to end. At each hold the person acts, if `mayAct` says so, which must first have the oracle judge
   * all up to there. The try was `calm` if it met no fault and no action.
   */
  async attend<T>(going: Promise<T>, mayAct: (landing: boolean) => Promise<boolean>) {
    const { trial } = this;
    const before = this.disturbances;
    const result = await trial.attend(going, async ({ point, landing }) => {
      if (await mayAct(landing)) this.actSome(landing ? 'in a landing' : 'in a run', 1, 2, `; before ${point}`);
    });
    const { struck } = trial.traced();
    if (struck) this.disturb('fault', `runner ${this.how}`, struck);
    const calm = this.disturbances === before;
    if (!calm) await until(async () => !(await this.gitIsAtWork()), "a dead runner's git to end");
    return { result, calm };
  }

  actSome(moment: string, least: number, most: number, where = '') {
    const { roll } = this.dice;
    const all = [...COMMON, ...(Object.keys(this.person.actions) as Action[])];
    const wanted = least + roll(most - least + 1);
    for (let done = 0, tries = 0; done < wanted && tries < 3 * wanted; tries++) {
      const name = all[roll(all.length)];
      if (this.act(moment, name, this.person.actions[name], where)) done++;
    }
  }

  /** Says whether the action did anything. Only those are counted. */
  act(moment: string, name: string, action: () => string | undefined, where = '') {
    const told = action();
    const changed = this.oracle.note();
    // These succeed even if they have nothing to do.
    if (!changed && (!told || ['stash', 'reset', 'rebase'].includes(name))) return false;
    this.disturb(`person ${moment}`, told ? name : 'one that git refused halfway', `${told ?? name}${where}`);
    return true;
  }

  private async gitIsAtWork() {
    const { HOME } = this.trial.env;
    return (await listProcesses()).some((row) => row.variable('HOME') === HOME && row.variable('GIT_EDITOR'));
  }
}
