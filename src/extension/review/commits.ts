import { type SimpleGit, simpleGit } from 'simple-git';
import { type FileChange as Change, changesFrom, type Version } from '../../core/git/file-changes';
import { type Hunk, hunksIn } from './line-map';

export interface FileChange extends Change {
  binary: boolean;
  added: number;
  removed: number;
}

const SUBMODULE = '160000';
const NO_DRIVERS = ['--no-ext-diff', '--no-textconv'];

/**
 * Reads commits, and never the index or a working tree, so it cannot get in the way of anyone's git. What it has read
 * is kept, since objects do not change. Ids must be whole hashes: they are passed to git as arguments.
 */
export class Commits {
  private readonly git: SimpleGit;
  private readonly known = new Map<string, Promise<unknown>>();

  constructor(root: string) {
    this.git = simpleGit({
      baseDir: root,
      binary: ['git', '--no-optional-locks'],
      maxConcurrentProcesses: 4,
      completion: { onClose: true, onExit: false },
    });
  }

  async changes(from: string, to: string): Promise<FileChange[]> {
    if (from === to) return [];
    const args = ['diff-tree', '-r', '-z', '-M', '--raw', '--numstat', ...NO_DRIVERS, from, to];
    return this.remembered(`changes ${from} ${to}`, async () => changesIn(await this.git.raw(args)));
  }

  async patch(before: Version, after: Version, context: number): Promise<string> {
    if (before.object === after.object) return '';
    const options = [`--unified=${context}`, '--inter-hunk-context=0', '--no-color', '--text', ...NO_DRIVERS];
    const patch = await this.output('diff', ...options, before.object, after.object, '--');
    return patch.slice(patch.indexOf('\n@@') + 1);
  }

  async hunks(before: Version, after: Version): Promise<Hunk[]> {
    return hunksIn(await this.patch(before, after, 0));
  }

  /** The multi-file diff leaves out a file that is not text, so such a file is shown as one line that describes it. */
  async content(change: FileChange, version: Version): Promise<Buffer> {
    if (version.mode === SUBMODULE) return Buffer.from(`Submodule at commit ${version.object}\n`);
    if (!change.binary) return this.git.binaryCatFile(['blob', version.object]);
    const bytes = Number(await this.output('cat-file', '-s', version.object)).toLocaleString('en');
    return Buffer.from(`Binary file, ${bytes} bytes, ${version.object.slice(0, 7)}\n`);
  }

  lineCount(change: FileChange, version: Version): Promise<number> {
    const count = async (): Promise<number> => String(await this.content(change, version)).split('\n').length;
    return this.remembered(`lines ${version.object}`, count);
  }

  private output(...args: string[]): Promise<string> {
    return this.remembered(args.join(' '), () => this.git.raw(args));
  }

  private remembered<T>(key: string, read: () => Promise<T>): Promise<T> {
    let value = this.known.get(key) as Promise<T> | undefined;
    if (!value) {
      value = read();
      this.known.set(key, value);
      value.catch(() => this.known.delete(key));
    }
    return value;
  }
}

export function hasLines({ binary, before, after }: FileChange): boolean {
  return !binary && before?.mode !== SUBMODULE && after?.mode !== SUBMODULE;
}

/** Git prints every file's raw record, then every file's line counts in the same order. */
function changesIn(output: string): FileChange[] {
  const changes = changesFrom(output);
  const isRenamed = ({ before, path }: Change): boolean => before !== undefined && before.path !== path;
  const fields = output.split('\0');
  let at = changes.length * 2 + changes.filter(isRenamed).length;
  return changes.map((change) => {
    const [added, removed] = (fields[at] ?? '').split('\t');
    at += isRenamed(change) ? 3 : 1;
    return { ...change, binary: added === '-', added: Number(added) || 0, removed: Number(removed) || 0 };
  });
}
