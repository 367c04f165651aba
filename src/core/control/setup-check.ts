import { messageOf, type Remedy } from '../problem';

export interface SetupCheck {
  name: string;
  /** This is false if a run would be refused or would fail. */
  ok: boolean;
  /** This plain text may have several lines. It never holds a key. */
  detail: string;
  advice?: string;
  remedy?: Remedy;
}

export type Verdict = Omit<SetupCheck, 'name'>;

/** A check that throws is reported as failed, so that the other checks still show. */
export async function check(name: string, judge: () => Promise<Verdict> | Verdict): Promise<SetupCheck> {
  try {
    return { name, ...(await judge()) };
  } catch (error) {
    return { name, ok: false, detail: messageOf(error) };
  }
}
