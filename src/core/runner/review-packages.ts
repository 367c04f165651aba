import { reviewPackage } from '../git/review-package';
import type { ReviewPackages } from '../workflows/world';
import type { RunContext } from './context';

export class GitPackages implements ReviewPackages {
  /** Each subject has at most one package prepared. */
  private readonly ahead = new Map<string, { range: string; text: Promise<string | undefined> }>();

  constructor(private readonly context: Pick<RunContext, 'git' | 'reports'>) {}

  prepare(subject: string, base: string, head: string): void {
    const text = reviewPackage(this.context.git, base, head);
    // A failure matters only to whoever takes it.
    text.catch(() => {});
    this.ahead.set(subject, { range: `${base}..${head}`, text });
  }

  async take(subject: string, name: string, base: string, head: string): Promise<string | undefined> {
    const { git, reports } = this.context;
    const prepared = this.ahead.get(subject);
    this.ahead.delete(subject);
    const text = await (prepared?.range === `${base}..${head}` ? prepared.text : reviewPackage(git, base, head));
    if (text !== undefined) reports.write(name, text);
    return text;
  }
}
