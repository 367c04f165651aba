import { reviewPackage } from '../git/review-package';
import type { RunContext } from './context';

/** The diffs that reviewers read. */
export class ReviewPackages {
  private readonly context: RunContext;
  /** At most one for each subject. */
  private readonly ahead = new Map<string, { range: string; text: Promise<string | undefined> }>();

  constructor(context: RunContext) {
    this.context = context;
  }

  /** Starts on a package that is likely to be wanted. */
  prepare(subject: string, base: string, head: string): void {
    const text = reviewPackage(this.context.git, base, head);
    // A failure matters only to whoever takes it.
    text.catch(() => {});
    this.ahead.set(subject, { range: `${base}..${head}`, text });
  }

  /** Also puts it among the reports, as `name`. Nothing if it is too large to review. */
  async take(subject: string, name: string, base: string, head: string): Promise<string | undefined> {
    const { git, reports } = this.context;
    const prepared = this.ahead.get(subject);
    this.ahead.delete(subject);
    const text = await (prepared?.range === `${base}..${head}` ? prepared.text : reviewPackage(git, base, head));
    if (text !== undefined) reports.write(name, text);
    return text;
  }
}
